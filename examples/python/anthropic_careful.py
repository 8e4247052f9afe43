"""The careful version of anthropic_plain.py."""

from anthropic import Anthropic, beta_tool

from shared.job import MAX_STEPS, Job, main
from shared.service import Failure
from shared.task import TASK
from shared.transport import careful_client


def converse(job: Job) -> str:
    runner = Anthropic(http_client=careful_client(), max_retries=0).beta.messages.tool_runner(
        model="claude-opus-5-6",
        max_tokens=1024,
        max_iterations=MAX_STEPS,
        tools=[beta_tool(function) for function in job.functions],
        messages=[{"role": "user", "content": TASK}],
    )
    answer = runner.until_done()
    if answer.stop_reason != "end_turn":  # reaching max_iterations ends the loop without an error
        raise Failure(f"no answer after {MAX_STEPS} steps")
    return "".join(block.text for block in answer.content if block.type == "text")


main(converse)
