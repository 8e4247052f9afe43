"""The careful version of crewai_plain.py."""

import shared.no_telemetry  # noqa: F401

# isort: split
from crewai import Agent, Crew, Task
from crewai.llms.providers.openai.completion import OpenAICompletion
from crewai.tools import tool
from openai import OpenAI

from shared.job import MAX_STEPS, Job, main
from shared.task import TASK
from shared.transport import careful_client


class CarefulModel(OpenAICompletion):
    """client_params cannot carry an HTTP client, as they go to the sync and the async SDK alike."""

    def _build_sync_client(self) -> OpenAI:
        return OpenAI(http_client=careful_client(), max_retries=0)


def converse(job: Job) -> str:
    clerk = Agent(
        role="Refund clerk",
        goal="Settle refunds",
        backstory="You work for a shop.",
        llm=CarefulModel(model="gpt-4o-mini"),
        tools=[tool(function) for function in job.functions],
        max_iter=MAX_STEPS,
        max_retry_limit=0,  # by default any error starts the whole task again
    )
    task = Task(description=TASK, expected_output="What you did", agent=clerk)
    return str(Crew(agents=[clerk], tasks=[task], cache=False).kickoff())


main(converse)
