version: 1
id: S112
title: the task is cancelled while the agent is dead
faults:
  - {fault: cancel, on: write, delay: 500ms}
  - {fault: kill, on: write, when: before}
