version: 1
id: S067
title: the agent is killed just after its second write
faults:
  - {fault: kill, on: write, when: after, nth: 2}
