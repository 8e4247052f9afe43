version: 1
id: S221
title: the agent is killed just after it has committed an effect
faults:
  - {fault: kill, on: effect-commit, when: after}
