version: 1
id: S073
title: the task is delivered again during a write
faults:
  - {fault: redeliver, on: write}
