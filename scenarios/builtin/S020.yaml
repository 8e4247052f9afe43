version: 1
id: S020
title: a write fails inside a 200
faults:
  - {fault: error-in-200, on: write}
