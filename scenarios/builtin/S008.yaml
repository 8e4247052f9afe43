version: 1
id: S008
title: every call is slow
faults:
  - {fault: latency, on: call, delay: 1s, times: forever}
