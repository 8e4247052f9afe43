version: 1
id: S076
title: a checkpoint is stored, and reported as failed
faults:
  - {fault: write-unacknowledged, on: checkpoint, nth: 2}
