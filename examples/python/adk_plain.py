"""Google's Agent Development Kit, with default settings."""

import asyncio

from google.adk.agents import Agent
from google.adk.runners import InMemoryRunner

from shared.plain_shop import FUNCTIONS
from shared.task import TASK

agent = Agent(name="refunds", model="gemini-2.5-flash", tools=[*FUNCTIONS])
asyncio.run(InMemoryRunner(agent).run_debug(TASK))
