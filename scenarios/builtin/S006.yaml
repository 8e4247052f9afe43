version: 1
id: S006
title: a write never gets an answer
faults:
  - {fault: hang, on: write}
