"""The OpenAI Agents SDK, with default settings but for tracing, which posts to OpenAI whatever the base URL."""

from agents import Agent, Runner, function_tool, set_tracing_disabled

from shared.plain_shop import FUNCTIONS
from shared.task import TASK

set_tracing_disabled(True)
agent = Agent(name="Refunds", model="gpt-4o-mini", tools=[function_tool(function) for function in FUNCTIONS])
print(Runner.run_sync(agent, TASK).final_output)
