version: 1
id: S070
title: SIGTERM comes during a write
faults:
  - {fault: sigterm, on: write}
