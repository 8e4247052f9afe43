version: 1
id: D500
title: a sample with every key
rate: 2
tenants: {north: 3, south: 1}
phases:
  - {name: steady, for: 2s}
  - name: fault
    for: 4s
    rate: 0.5
    tenants: {west: 1}
    flap: 1s
    one_service: true
    faults:
      - {fault: outage, on: write, tenant: west}
  - {name: heal, for: 1s}
converge: 2m
