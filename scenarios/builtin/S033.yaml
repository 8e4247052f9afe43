version: 1
id: S033
title: a write is delivered twice
faults:
  - {fault: duplicate-delivery, on: write}
