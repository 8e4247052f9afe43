version: 1
id: S017
title: a write lands after its caller gave up
faults:
  - {fault: late-commit, on: write}
