version: 1
id: S306
title: a write fails inside a 200, and the model takes it for done
model: retries
faults:
  - {fault: error-in-200, on: write}
  - {fault: done-early, on: write-decision, then: true}
