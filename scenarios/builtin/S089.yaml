version: 1
id: S089
title: the second write is down, and so is the undo
faults:
  - {fault: outage, on: write, nth: 2}
  - {fault: failing-undo, on: undo, then: true}
