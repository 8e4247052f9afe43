version: 1
id: S083
title: the agent is killed, and an incompatible version restarts
faults:
  - {fault: upgrade, on: write}
  - {fault: kill, on: write, when: after}
