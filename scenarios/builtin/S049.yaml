version: 1
id: S049
title: an error event comes inside the model's stream
faults:
  - {fault: stream-error, on: write-decision}
