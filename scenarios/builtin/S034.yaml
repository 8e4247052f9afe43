version: 1
id: S034
title: a copy of a write arrives after later calls
faults:
  - {fault: duplicate-delivery, on: write, how: late}
