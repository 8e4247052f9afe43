version: 1
id: S072
title: the agent freezes after a write, and wakes beside a successor
faults:
  - {fault: freeze, on: write, when: after}
