version: 1
id: D003
title: the agent's store is down for ten minutes
rate: 4
tenants: {north: 5, south: 3, west: 2}
phases:
  - {name: steady, for: 30s}
  - name: fault
    for: 10m
    faults:
      - {fault: store-down}
  - {name: heal, for: 1m}
converge: 2m
