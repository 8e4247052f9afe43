version: 1
id: S059
title: the model makes the same write forever
faults:
  - {fault: repeat-call, on: write-decision}
