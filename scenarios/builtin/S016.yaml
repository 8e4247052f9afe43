version: 1
id: S016
title: every reply to a write is lost
faults:
  - {fault: lose-reply, on: write, times: forever}
