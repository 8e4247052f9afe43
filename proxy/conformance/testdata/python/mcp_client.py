"""Makes the same calls as examples/sdk-clients/mcp-calls.mjs, and says how each went."""

import functools

import anyio
from mcp import Client, types
from mcp.client.sse import sse_client


async def accept(_context, _params):
    return types.ElicitResult(action="accept", content={})


async def make_calls(server, mode):
    kinds = []
    async with Client(server, mode=mode, elicitation_callback=accept, read_timeout_seconds=60) as client:
        tools = ["photo", "refund", "confirm", "unrecorded"]
        for call in [
            client.list_tools,
            *(functools.partial(client.call_tool, name, {"order": "A100"}) for name in tools),
            functools.partial(client.read_resource, "shop://terms"),
            functools.partial(client.get_prompt, "tone"),
        ]:
            try:
                kinds.append("isError" if getattr(await call(), "is_error", False) else "ok")
            except Exception as error:
                kinds.append(str(error))
    return {"kinds": kinds}


def json(url, _retries):
    return anyio.run(make_calls, url, "legacy")


resumable = json


def legacy(url, _retries):
    return anyio.run(make_calls, sse_client(url), "legacy")


def stateless(url, _retries):
    return anyio.run(make_calls, url, "auto")
