version: 1
id: S205
title: a checkpoint of any kind cannot be written
faults:
  - {fault: write-fails, on: checkpoint}
