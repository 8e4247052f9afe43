"""The Anthropic SDK's tool runner, with default settings."""

from anthropic import Anthropic, beta_tool

from shared.plain_shop import FUNCTIONS
from shared.task import TASK

runner = Anthropic().beta.messages.tool_runner(
    model="claude-opus-5-6",
    max_tokens=1024,
    tools=[beta_tool(function) for function in FUNCTIONS],
    messages=[{"role": "user", "content": TASK}],
)
print("".join(block.text for block in runner.until_done().content if block.type == "text"))
