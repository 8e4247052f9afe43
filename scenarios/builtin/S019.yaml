version: 1
id: S019
title: a write's reply ends early, without an error
faults:
  - {fault: early-end, on: write}
