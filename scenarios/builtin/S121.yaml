version: 1
id: S121
title: the store is down for longer than a charge can be reversed in
case: fulfil
faults:
  - {fault: latency, step: ledger succeeded charge, delay: 80s}
