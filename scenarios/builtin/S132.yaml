version: 1
id: S132
title: the agent panics as it stores that a write took effect
faults:
  - {fault: failpoint, on: ledger, nth: 2, how: panic}
