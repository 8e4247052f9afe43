version: 1
id: D005
title: a tool's service comes and goes every twenty seconds
rate: 4
tenants: {north: 5, south: 3, west: 2}
phases:
  - {name: steady, for: 30s}
  - name: fault
    for: 5m
    flap: 20s
    one_service: true
    faults:
      - {fault: refuse, on: tool}
  - {name: heal, for: 30s}
converge: 2m
