"""Reads rows from stdin, calls the server of each through one of the clients in this folder, and prints what each saw.

A row's mode is the name of a function in CLIENT_client.py.
"""

import importlib
import json
import sys
import warnings

from shared import InvalidReplyError


def status_of(error):
    response = getattr(error, "response", None)
    if isinstance(response, dict):  # botocore
        return response.get("ResponseMetadata", {}).get("HTTPStatusCode")
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    return status if isinstance(status, int) else None


def play(row):
    mode = getattr(importlib.import_module(row["client"] + "_client"), row["mode"].replace("-", "_"))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)  # google-genai only warns of a value that it does not know
            return mode(row["url"], row["retries"])
    except Exception as error:
        name = type(error).__name__
        misread = (InvalidReplyError, UserWarning, TypeError, LookupError, AttributeError, AssertionError)
        invalid = name.endswith("ValidationError") or isinstance(error, misread)
        cause = f" ({error.__cause__})" if error.__cause__ else ""
        return {"error": name, "message": f"{error}{cause}", "status": status_of(error), "invalid": invalid}


json.dump([play(row) for row in json.load(sys.stdin)], sys.stdout)
