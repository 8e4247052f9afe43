version: 1
id: S028
title: a write gets a 500 twice
faults:
  - {fault: server-error, on: write, times: 2}
