version: 1
id: S071
title: the agent freezes before a write, and wakes beside a successor
faults:
  - {fault: freeze, on: write, when: before}
