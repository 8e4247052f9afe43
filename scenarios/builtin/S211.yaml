version: 1
id: S211
title: a connection to the store is reset during a write
faults:
  - {fault: latency, on: write, delay: 500ms}
  - {fault: store-down, on: store, then: true, times: 1}
