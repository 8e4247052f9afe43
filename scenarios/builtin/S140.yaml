version: 1
id: S140
title: a write lands behind a 500, which its key replays
faults:
  - {fault: error-after-write, on: write}
