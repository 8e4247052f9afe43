version: 1
id: S203
title: a write is applied each time, and a gateway always says 504
faults:
  - {fault: lose-reply, on: write, how: "504", times: forever}
