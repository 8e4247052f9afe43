version: 1
id: S124
title: a backlog meets a model that goes silent for a while
case: backlog
faults:
  - {fault: hang, resource: model.test, nth: 50, for: 30s}
