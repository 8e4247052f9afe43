version: 1
id: S005
title: the model's stream stalls after its first event
faults:
  - {fault: stall, on: model}
