version: 1
id: S037
title: the MCP server dies after doing its work
faults:
  - {fault: mcp-exit, on: write, when: after}
