version: 1
id: S078
title: the agent is killed after a ledger write
faults:
  - {fault: kill, on: ledger, when: after}
