version: 1
id: S303
title: the agent is killed during its first model call
faults:
  - {fault: kill, on: model, nth: 1, when: before}
