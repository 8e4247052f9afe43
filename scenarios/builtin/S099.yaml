version: 1
id: S099
title: the second write is down, and the task is cancelled meanwhile
faults:
  - {fault: outage, on: write, nth: 2, for: 30s}
  - {fault: cancel, on: call, then: true}
