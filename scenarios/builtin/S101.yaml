version: 1
id: S101
title: the second write is refused, and the undo service is down
faults:
  - {fault: conflict, on: write, nth: 2, times: forever}
  - {fault: failing-undo, on: undo, then: true}
