version: 1
id: S240
title: the agent freezes before it begins to write to SQLite, and wakes beside a successor
faults:
  - {fault: freeze, on: lock}
