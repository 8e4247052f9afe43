version: 1
id: S094
title: a reply is lost, and the store goes down
faults:
  - {fault: lose-reply, on: write}
  - {fault: store-down, on: store, then: true, for: 10s}
