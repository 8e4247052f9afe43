version: 1
id: S007
title: the model's answer is reset halfway
faults:
  - {fault: reset, on: model}
