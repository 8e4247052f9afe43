version: 1
id: S235
title: the agent is killed just before it stores that a write took effect
faults:
  - {fault: latency, on: write, delay: 1ms}
  - {fault: kill, on: commit, when: before, then: true}
