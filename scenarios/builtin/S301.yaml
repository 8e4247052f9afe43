version: 1
id: S301
title: the model's reply has no choices
faults:
  - {fault: no-choices, on: model}
