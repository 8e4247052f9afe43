version: 1
id: S244
title: a write succeeds just after the agent's timeout
faults:
  - {fault: late-reply, on: write}
