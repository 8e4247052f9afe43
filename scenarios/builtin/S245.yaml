version: 1
id: S245
title: one call of a batch keeps failing, and the rest succeed
faults:
  - {fault: lone-failure, on: batch, times: forever, one_step: true}
