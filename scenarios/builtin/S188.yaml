version: 1
id: S188
title: the next turn comes during a tool call
faults:
  - {fault: early-turn, on: tool}
