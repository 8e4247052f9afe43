version: 1
id: S092
title: the agent is killed three times
faults:
  - {fault: kill, on: write, when: after}
  - {fault: kill, on: model, when: after, then: true}
  - {fault: kill, on: write, when: after, then: true}
