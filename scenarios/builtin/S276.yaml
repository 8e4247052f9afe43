version: 1
id: S276
title: the store fails once, just after a read's result has come
faults:
  - {fault: latency, on: read, delay: 1ms}
  - {fault: write-fails, on: commit, then: true}
