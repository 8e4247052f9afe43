version: 1
id: S116
title: the store is down from the start
faults:
  - {fault: store-down, on: store, nth: 1}
