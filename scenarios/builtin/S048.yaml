version: 1
id: S048
title: the context overflows
faults:
  - {fault: context-overflow, on: model, nth: 2}
