version: 1
id: S080
title: the kill switch is thrown after a write
faults:
  - {fault: kill-switch, on: write, when: after}
