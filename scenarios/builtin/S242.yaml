version: 1
id: S242
title: the model sends keep-alives for ever
faults:
  - {fault: keep-alive, on: model}
