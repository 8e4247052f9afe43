version: 1
id: S078
title: the agent is killed after its first ledger write
faults:
  - {fault: kill, on: ledger, when: after}
