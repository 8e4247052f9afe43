version: 1
id: S110
title: a write is refused, the agent freezes before the undo, and its successor's undo fails
case: refund
faults:
  - {fault: conflict, step: POST /refunds postage}
  - {fault: freeze, step: ledger compensating refund, when: after, then: true, delay: 19s}
  - {fault: failing-undo, on: undo, then: true, times: 3}
