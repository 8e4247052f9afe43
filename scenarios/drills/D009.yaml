version: 1
id: D009
title: workers are killed again and again, just after they commit an effect
rate: 4
tenants: {north: 5, south: 3, west: 2}
phases:
  - {name: steady, for: 30s}
  - name: fault
    for: 5m
    faults:
      - {fault: kill, on: effect-commit, when: after, every: 13}
  - {name: heal, for: 30s}
converge: 2m
