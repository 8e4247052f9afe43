version: 1
id: S084
title: the agent is killed after a write, and the model rewords it
faults:
  - {fault: kill, on: write, when: after}
  - {fault: reword, on: write-decision, then: true}
