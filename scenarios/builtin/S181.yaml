version: 1
id: S181
title: the caller hangs up as the model asks for a write
faults:
  - {fault: disconnect, on: write-decision}
