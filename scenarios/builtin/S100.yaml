version: 1
id: S100
title: an approval comes at once, and reconciliation starts beside the write
faults:
  - {fault: approve, on: model, nth: 1}
  - {fault: reconcile, on: write, when: after}
