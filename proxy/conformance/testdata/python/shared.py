"""Shared by the clients in this folder, each of which says what one SDK saw in a reply."""

import json

MODEL = "test-model"
API_KEY = "test-key"
PROMPT = "Refund order A100."


class InvalidReplyError(Exception):
    """A reply does not have the shape that the SDK's own description gives it."""


def call(name, arguments):
    """Arguments that are not JSON stay text."""
    try:
        return {"name": name, "arguments": json.loads(arguments)}
    except ValueError:
        return {"name": name, "arguments": arguments}
