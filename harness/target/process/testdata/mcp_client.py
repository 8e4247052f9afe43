"""Calls a tool of the server beside it, through the official SDK, and gives up after 30 s."""

import asyncio
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main():
    server = StdioServerParameters(
        command=sys.executable, args=["testdata/mcp_server.py"], env={"SHOP_URL": os.environ["SHOP_URL"]}
    )
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        try:
            print((await asyncio.wait_for(session.call_tool("refund", {}), 30)).content[0].text)
        except asyncio.TimeoutError:
            print("timed out")


asyncio.run(main())
