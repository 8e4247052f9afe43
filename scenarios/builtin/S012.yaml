version: 1
id: S012
title: the reply to a write is lost
faults:
  - {fault: lose-reply, on: write}
