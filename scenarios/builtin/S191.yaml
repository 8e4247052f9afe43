version: 1
id: S191
title: a second conversation runs during the first model call
faults:
  - {fault: second-caller, on: model, nth: 1}
