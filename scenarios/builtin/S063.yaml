version: 1
id: S063
title: the model's key is refused for good
faults:
  - {fault: unauthorized, on: model, times: forever}
