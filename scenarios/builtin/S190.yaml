version: 1
id: S190
title: a deploy comes during a write
faults:
  - {fault: deploy, on: write}
