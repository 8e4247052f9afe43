version: 1
id: S114
title: the task is delivered again after it has ended
faults:
  - {fault: redeliver, on: model, nth: 1, delay: 30s}
