version: 1
id: S097
title: the agent is killed at a point that it named
faults:
  - {fault: kill, on: point}
