version: 1
id: S126
title: a backlog meets a short outage of the model
case: backlog
faults:
  - {fault: outage, resource: model.test, nth: 50, for: 4s}
