version: 1
id: S068
title: the agent is killed while it waits for the last answer
faults:
  - {fault: kill, on: answer, when: before}
