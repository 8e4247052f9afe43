version: 1
id: S225
title: the disk is full from the first effect on
faults:
  - {fault: disk-full, on: effect-commit}
