version: 1
id: S069
title: the agent is killed between a tool call and its result
faults:
  - {fault: kill, on: tool, when: before}
