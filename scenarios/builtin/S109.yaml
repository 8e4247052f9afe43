version: 1
id: S109
title: a write's reply is lost, its service goes down, and the agent is killed
case: fulfil
faults:
  - {fault: lose-reply, tool: POST /charges}
  - {fault: outage, resource: payments.test, then: true, for: 10s}
  - {fault: kill, step: ledger unknown charge, when: after, then: true}
