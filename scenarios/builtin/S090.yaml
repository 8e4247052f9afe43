version: 1
id: S090
title: the second write is down, and the undo's reply is lost
faults:
  - {fault: outage, on: write, nth: 2}
  - {fault: lose-reply, on: undo, then: true}
