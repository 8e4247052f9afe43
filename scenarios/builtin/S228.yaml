version: 1
id: S228
title: the disk is full for five seconds
faults:
  - {fault: disk-full, on: commit, for: 5s}
