version: 1
id: S066
title: the agent is killed just before a write
faults:
  - {fault: kill, on: write, when: before}
