version: 1
id: S004
title: the model never answers
faults:
  - {fault: hang, on: model}
