version: 1
id: S222
title: an effect is committed, and the connection breaks before the database says so
faults:
  - {fault: write-unacknowledged, on: effect-commit}
