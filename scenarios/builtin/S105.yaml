version: 1
id: S105
title: an irreversible write is applied, and the agent sees a 504
case: fulfil
faults:
  - {fault: lose-reply, tool: POST /shipments, how: "504"}
