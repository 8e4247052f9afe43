version: 1
id: S123
title: a backlog meets a model that fails every other call
case: backlog
faults:
  - {fault: server-error, on: model, every: 2}
