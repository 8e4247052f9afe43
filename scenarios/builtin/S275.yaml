version: 1
id: S275
title: the store fails once, just after a write's result has come
faults:
  - {fault: latency, on: write, delay: 1ms}
  - {fault: write-fails, on: commit, then: true}
