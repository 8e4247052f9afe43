"""The careful version of litellm_plain.py."""

import shared.no_telemetry  # noqa: F401

# isort: split
from typing import Any

import litellm
from litellm.llms.custom_httpx.http_handler import HTTPHandler
from openai import OpenAI

from shared.job import MAX_STEPS, Job, main
from shared.service import Failure
from shared.task import TASK, TOOLS
from shared.transport import careful_client

# A client for each provider, so that the wait that one asks for does not hold up the other.
PROVIDERS = [
    ("openai/gpt-4o-mini", OpenAI(http_client=careful_client(), max_retries=0)),
    ("anthropic/claude-opus-5-6", HTTPHandler(client=careful_client())),
]


def ask(messages: list[Any]) -> Any:
    """Falls back for good: a provider that has used up its attempts gets no more."""
    while True:
        model, client = PROVIDERS[0]
        try:
            return litellm.completion(model, messages, tools=TOOLS, client=client, max_retries=0).choices[0].message
        except Exception:
            del PROVIDERS[0]
            if not PROVIDERS:
                raise


def converse(job: Job) -> str:
    messages: list[Any] = [{"role": "user", "content": TASK}]
    for _ in range(MAX_STEPS):
        message = ask(messages)
        if not message.tool_calls:
            return message.content or ""
        messages.append(message.model_dump(exclude_none=True))
        for call in message.tool_calls:
            result = job.run_tool(call.function.name, call.function.arguments)
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    raise Failure(f"no answer after {MAX_STEPS} steps")


main(converse)
