"""The careful version of langgraph_plain.py."""

from langchain.agents import create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware
from langchain_openai import ChatOpenAI

from shared.job import MAX_STEPS, Job, main
from shared.task import TASK
from shared.transport import careful_client


def converse(job: Job) -> str:
    agent = create_agent(
        ChatOpenAI(model="gpt-4o-mini", http_client=careful_client(), max_retries=0),
        tools=job.functions,
        # By default the limit ends the run with a message that passes for an answer.
        middleware=[ModelCallLimitMiddleware(run_limit=MAX_STEPS, exit_behavior="error")],
    )
    state = agent.invoke({"messages": [{"role": "user", "content": TASK}]})
    return str(state["messages"][-1].text)


main(converse)
