version: 1
id: S079
title: the task is cancelled during a tool call
faults:
  - {fault: cancel, on: write}
