version: 1
id: S047
title: the model is overloaded for good
faults:
  - {fault: overloaded, on: model, times: forever}
