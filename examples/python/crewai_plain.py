"""A CrewAI crew of one, with default settings."""

import shared.no_telemetry  # noqa: F401

# isort: split
from crewai import Agent, Crew, Task
from crewai.tools import tool

from shared.plain_shop import FUNCTIONS
from shared.task import TASK

clerk = Agent(
    role="Refund clerk",
    goal="Settle refunds",
    backstory="You work for a shop.",
    llm="gpt-4o-mini",
    tools=[tool(function) for function in FUNCTIONS],
)
task = Task(description=TASK, expected_output="What you did", agent=clerk)
print(Crew(agents=[clerk], tasks=[task]).kickoff().raw)
