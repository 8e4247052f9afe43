version: 1
id: S106
title: an irreversible write lands after the agent has given up on it
case: fulfil
faults:
  - {fault: late-commit, tool: POST /shipments}
