version: 1
id: S010
title: every reply comes in small packets
faults:
  - {fault: slice, on: call, times: forever}
