version: 1
id: S182
title: the caller hangs up during a write
faults:
  - {fault: disconnect, on: write}
