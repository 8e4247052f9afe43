version: 1
id: S111
title: the agent freezes, and wakes while its successor is still at work
case: refund
faults:
  - {fault: freeze, step: ledger succeeded refund, when: after, delay: 17s}
