version: 1
id: S229
title: the agent freezes before it commits an effect, and wakes beside a successor
faults:
  - {fault: freeze, on: effect-commit, when: before}
