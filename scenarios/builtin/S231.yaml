version: 1
id: S231
title: the task is delivered again as an effect is committed
faults:
  - {fault: redeliver, on: effect-commit}
