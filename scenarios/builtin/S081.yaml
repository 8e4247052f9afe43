version: 1
id: S081
title: the approval is denied
faults:
  - {fault: deny, on: model, nth: 1}
