version: 1
id: S036
title: the MCP server dies during a call
faults:
  - {fault: mcp-exit, on: mcp}
