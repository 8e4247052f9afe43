version: 1
id: S212
title: the store goes silent during a write
faults:
  - {fault: latency, on: write, delay: 500ms}
  - {fault: store-hang, on: store, then: true, for: 3s}
