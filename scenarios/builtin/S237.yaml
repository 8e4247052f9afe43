version: 1
id: S237
title: the disk is full from just after a write on
faults:
  - {fault: latency, on: write, delay: 1ms}
  - {fault: disk-full, then: true}
