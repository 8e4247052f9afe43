version: 1
id: S214
title: the containers are killed after a write, and start again
faults:
  - {fault: container-restart, on: write}
