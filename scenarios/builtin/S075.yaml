version: 1
id: S075
title: a checkpoint write fails
faults:
  - {fault: write-fails, on: checkpoint, nth: 2}
