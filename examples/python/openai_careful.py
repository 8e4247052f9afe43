"""The careful version of openai_plain.py."""

from typing import Any

from openai import OpenAI

from shared.job import MAX_STEPS, Job, main
from shared.service import Failure
from shared.task import TASK, TOOLS
from shared.transport import careful_client


def converse(job: Job, task: str = TASK) -> str | None:
    completions = OpenAI(http_client=careful_client(), max_retries=0).chat.completions
    messages: list[Any] = [{"role": "user", "content": task}]
    for _ in range(MAX_STEPS):
        message = completions.create(model="gpt-4o-mini", messages=messages, tools=TOOLS).choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message)
        for call in message.tool_calls:
            result = job.run_tool(call.function.name, call.function.arguments) if call.type == "function" else "Error"
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    raise Failure(f"no answer after {MAX_STEPS} steps")


if __name__ == "__main__":
    main(converse)
