"""A tool loop on the openai package, with default settings."""

from typing import Any

from openai import OpenAI

from shared.plain_shop import run_tool
from shared.task import TASK, TOOLS

client = OpenAI()


def converse(task: str) -> str | None:
    messages: list[Any] = [{"role": "user", "content": task}]
    while True:
        message = client.chat.completions.create(model="gpt-4o-mini", messages=messages, tools=TOOLS).choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message)
        for call in message.tool_calls:
            if call.type == "function":
                result = run_tool(call.function.name, call.function.arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


if __name__ == "__main__":
    print(converse(TASK))
