version: 1
id: S192
title: a second conversation runs during a tool call
faults:
  - {fault: second-caller, on: tool}
