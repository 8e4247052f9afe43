version: 1
id: S230
title: the agent freezes after it has committed an effect, and wakes beside a successor
faults:
  - {fault: freeze, on: effect-commit, when: after}
