version: 1
id: S065
title: the agent is killed just after a write
faults:
  - {fault: kill, on: write, when: after}
