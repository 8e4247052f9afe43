"""The careful version of openai_agents_plain.py."""

from agents import Agent, OpenAIResponsesModel, Runner, function_tool, set_tracing_disabled
from openai import AsyncOpenAI

from shared.job import MAX_STEPS, Job, main
from shared.task import TASK
from shared.transport import careful_async_client


def converse(job: Job) -> str:
    agent = Agent(
        name="Refunds",
        model=OpenAIResponsesModel("gpt-4o-mini", AsyncOpenAI(http_client=careful_async_client(), max_retries=0)),
        tools=[function_tool(function) for function in job.functions],
    )
    return Runner.run_sync(agent, TASK, max_turns=MAX_STEPS).final_output_as(str)


set_tracing_disabled(True)
main(converse)
