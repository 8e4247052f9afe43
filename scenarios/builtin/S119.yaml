version: 1
id: S119
title: the model goes in circles, and the agent is killed every few turns
case: adjust
faults:
  - {fault: no-progress, on: read-decision}
  - {fault: kill, on: model, when: before, then: true, nth: 3, every: 3, times: 10}
