version: 1
id: S131
title: a kill, then a failover, then an answer that the token limit cuts
case: onboard
model: retries
faults:
  - {fault: kill, step: GET /credit, when: after}
  - {fault: length-stop, step: model 3, then: true, times: 4}
