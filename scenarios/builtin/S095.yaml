version: 1
id: S095
title: the model loops, and the agent is killed midway
faults:
  - {fault: no-progress, on: read-decision}
  - {fault: kill, on: model, when: after, then: true, nth: 4}
