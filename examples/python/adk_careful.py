"""The careful version of adk_plain.py."""

import asyncio

from google import genai
from google.adk.agents import Agent, RunConfig
from google.adk.models import Gemini
from google.adk.runners import InMemoryRunner
from google.genai.types import HttpOptions

from shared.job import MAX_STEPS, Job, main
from shared.task import TASK
from shared.transport import careful_async_client


async def converse(job: Job) -> str:
    client = genai.Client(http_options=HttpOptions(httpx_async_client=careful_async_client()))
    agent = Agent(name="refunds", model=Gemini(model="gemini-2.5-flash", client=client), tools=[*job.functions])
    events = await InMemoryRunner(agent).run_debug(TASK, run_config=RunConfig(max_llm_calls=MAX_STEPS), quiet=True)
    # A model's failure may come as an event with no content, and not as an error.
    content = events[-1].content if events else None
    return "".join(part.text or "" for part in content.parts or []) if content else ""


main(lambda job: asyncio.run(converse(job)))
