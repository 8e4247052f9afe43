version: 1
id: S038
title: the MCP session has expired
faults:
  - {fault: mcp-session-expired, on: mcp}
