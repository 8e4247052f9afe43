version: 1
id: S088
title: a write lands late, after a restart
faults:
  - {fault: late-commit, on: write}
  - {fault: kill, on: call, when: before, then: true}
