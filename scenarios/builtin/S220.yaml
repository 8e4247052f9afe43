version: 1
id: S220
title: the agent is killed just before it commits an effect
faults:
  - {fault: kill, on: effect-commit, when: before}
