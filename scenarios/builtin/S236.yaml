version: 1
id: S236
title: the agent is killed just after it has stored that a write took effect
faults:
  - {fault: latency, on: write, delay: 1ms}
  - {fault: kill, on: commit, when: after, then: true}
