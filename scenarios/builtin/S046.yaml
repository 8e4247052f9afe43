version: 1
id: S046
title: the model is overloaded twice
faults:
  - {fault: overloaded, on: model, times: 2}
