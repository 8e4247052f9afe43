version: 1
id: S187
title: the next turn comes while the model is at work on the last
faults:
  - {fault: early-turn, on: model}
