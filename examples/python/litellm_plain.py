"""A tool loop on LiteLLM that falls back from OpenAI to Anthropic, with default settings."""

import shared.no_telemetry  # noqa: F401

# isort: split
from typing import Any

import litellm

from shared.plain_shop import run_tool
from shared.task import TASK, TOOLS

messages: list[Any] = [{"role": "user", "content": TASK}]
while True:
    answer = litellm.completion("openai/gpt-4o-mini", messages, tools=TOOLS, fallbacks=["anthropic/claude-opus-5-6"])
    message = answer.choices[0].message
    if not message.tool_calls:
        print(message.content)
        break
    messages.append(message.model_dump(exclude_none=True))
    for call in message.tool_calls:
        result = run_tool(call.function.name, call.function.arguments)
        messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
