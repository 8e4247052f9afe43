version: 1
id: S213
title: the store is slow from a write on
faults:
  - {fault: latency, on: write, delay: 500ms}
  - {fault: latency, on: store, then: true, delay: 250ms, for: 10s}
