version: 1
id: S233
title: a kill leaves a file empty, as it is saved again after a write
faults:
  - {fault: latency, on: write, delay: 1ms}
  - {fault: empty-file, then: true}
