version: 1
id: S210
title: the store is cut off during a write
faults:
  - {fault: latency, on: write, delay: 500ms}
  - {fault: store-down, on: store, then: true, for: 5s}
