version: 1
id: S238
title: an SQLite database is locked for a second, just after a write
faults:
  - {fault: latency, on: write, delay: 1ms}
  - {fault: store-busy, then: true, for: 1s}
