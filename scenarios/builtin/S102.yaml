version: 1
id: S102
title: the second write is refused, and the agent is killed before its undo arrives
faults:
  - {fault: conflict, on: write, nth: 2, times: forever}
  - {fault: kill, on: undo, when: before, then: true}
