version: 1
id: D002
title: the first model is slow and overloaded, so the agent must fail over
rate: 4
tenants: {north: 5, south: 3, west: 2}
phases:
  - {name: steady, for: 30s}
  - name: fault
    for: 5m
    one_service: true
    faults:
      - {fault: latency, on: model, delay: 1s}
      - {fault: overloaded, every: 2}
  - name: fault
    for: 2m
    one_service: true
    faults:
      - {fault: overloaded}
  - {name: heal, for: 30s}
converge: 2m
