version: 1
id: S091
title: the third write is down, and the agent is killed while it compensates
faults:
  - {fault: outage, on: write, nth: 3}
  - {fault: kill, on: undo, when: after, then: true}
