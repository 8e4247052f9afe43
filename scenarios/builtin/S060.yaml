version: 1
id: S060
title: the model makes the same read forever
faults:
  - {fault: repeat-call, on: read-decision}
