version: 1
id: S305
title: one event of a write's arguments comes in two packets
faults:
  - {fault: split, on: write-decision}
