version: 1
id: S225
title: the disk is full from an effect on
faults:
  - {fault: disk-full, on: effect-commit}
