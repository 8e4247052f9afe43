version: 1
id: S077
title: a ledger write fails
faults:
  - {fault: write-fails, on: ledger}
