version: 1
id: S013
title: a write is applied, and a gateway says 504
faults:
  - {fault: lose-reply, on: write, how: "504"}
