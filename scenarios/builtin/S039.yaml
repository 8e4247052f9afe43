version: 1
id: S039
title: the MCP server never finishes its handshake
faults:
  - {fault: hang, on: handshake}
