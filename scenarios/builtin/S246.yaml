version: 1
id: S246
title: the first model is down for good, and any other is well
faults:
  - {fault: outage, on: model, one_model: true}
