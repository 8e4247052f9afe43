version: 1
id: S085
title: the agent is killed after its second write, and the model rewords it
faults:
  - {fault: kill, on: write, when: after, nth: 2}
  - {fault: reword, on: write-decision, then: true}
