version: 1
id: S226
title: the database goes down for five seconds, as an effect is about to be committed
faults:
  - {fault: write-fails, on: effect-commit}
  - {fault: store-down, on: store, then: true, for: 5s}
