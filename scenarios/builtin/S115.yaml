version: 1
id: S115
title: the store goes down for good
faults:
  - {fault: store-down, on: store, nth: 8}
