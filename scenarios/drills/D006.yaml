version: 1
id: D006
title: after an outage, services come back weak and invite a retry storm
rate: 4
tenants: {north: 5, south: 3, west: 2}
phases:
  - {name: steady, for: 30s}
  - name: fault
    for: 2m
    faults:
      - {fault: outage, on: tool}
  - name: fault
    for: 2m
    faults:
      - {fault: server-error, status: 503, every: 2}
  - {name: heal, for: 30s}
converge: 2m
