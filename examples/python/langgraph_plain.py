"""LangChain's create_agent on LangGraph, with default settings."""

from langchain.agents import create_agent

from shared.plain_shop import FUNCTIONS
from shared.task import TASK

agent = create_agent("openai:gpt-4o-mini", tools=FUNCTIONS)
state = agent.invoke({"messages": [{"role": "user", "content": TASK}]})
print(state["messages"][-1].text)
