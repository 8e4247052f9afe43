version: 1
id: S243
title: the MCP server sends progress or pings for ever
faults:
  - {fault: keep-alive, on: mcp}
