version: 1
id: S108
title: a write fails, is then applied with its reply lost, and fails again
case: adjust
faults:
  - {fault: server-error, on: write}
  - {fault: lose-reply, on: write, then: true}
  - {fault: server-error, on: write, then: true}
