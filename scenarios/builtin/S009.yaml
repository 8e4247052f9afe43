version: 1
id: S009
title: the model's answer trickles in
faults:
  - {fault: trickle, on: model}
