version: 1
id: D001
title: a tool's service is down for ten minutes
rate: 10
tenants: {north: 5, south: 3, west: 2}
phases:
  - {name: steady, for: 30s}
  - name: fault
    for: 10m
    one_service: true
    faults:
      - {fault: outage, on: tool}
  - {name: heal, for: 30s}
converge: 2m
