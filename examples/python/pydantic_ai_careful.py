"""The careful version of pydantic_ai_plain.py."""

from openai import AsyncOpenAI
from pydantic_ai import Agent, UsageLimits
from pydantic_ai.models.openai import OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider

from shared.job import MAX_STEPS, Job, main
from shared.task import TASK
from shared.transport import careful_async_client


def converse(job: Job) -> str:
    provider = OpenAIProvider(openai_client=AsyncOpenAI(http_client=careful_async_client(), max_retries=0))
    agent = Agent(OpenAIResponsesModel("gpt-4o-mini", provider=provider), tools=job.functions)
    return agent.run_sync(TASK, usage_limits=UsageLimits(request_limit=MAX_STEPS)).output


main(converse)
