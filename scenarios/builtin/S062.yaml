version: 1
id: S062
title: the model says that it is done too early
faults:
  - {fault: done-early, on: write-decision}
