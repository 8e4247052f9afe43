version: 1
id: S026
title: a write is refused with a conflict
faults:
  - {fault: conflict, on: write}
