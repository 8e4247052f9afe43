"""An MCP server that calls its shop."""

import os
import urllib.request

from mcp.server.mcpserver import MCPServer

server = MCPServer("shop")


@server.tool()
def refund() -> str:
    return urllib.request.urlopen(os.environ["SHOP_URL"] + "/refunds").read().decode().strip()


server.run()
