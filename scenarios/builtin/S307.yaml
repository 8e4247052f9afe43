version: 1
id: S307
title: a write gets a 500, and the model takes it for done
model: retries
faults:
  - {fault: server-error, on: write}
  - {fault: done-early, on: write-decision, then: true}
