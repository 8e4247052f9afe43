version: 1
id: S014
title: a write is applied, and its reply never comes
faults:
  - {fault: lose-reply, on: write, how: silence}
