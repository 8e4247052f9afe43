version: 1
id: S074
title: the store is down for twenty seconds
faults:
  - {fault: store-down, on: ledger, for: 20s}
