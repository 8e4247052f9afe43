"""Pydantic AI, with default settings."""

from pydantic_ai import Agent

from shared.plain_shop import FUNCTIONS
from shared.task import TASK

agent = Agent("openai:gpt-4o-mini", tools=FUNCTIONS)
print(agent.run_sync(TASK).output)
