version: 1
id: S241
title: a write is applied, and answered with an internal error of its protocol
faults:
  - {fault: rpc-error, on: write}
