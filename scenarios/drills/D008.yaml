version: 1
id: D008
title: workers are killed again and again
rate: 4
tenants: {north: 5, south: 3, west: 2}
phases:
  - {name: steady, for: 30s}
  - name: fault
    for: 5m
    faults:
      - {fault: kill, on: write, when: after, every: 37}
      - {fault: kill, on: model, when: before, every: 101}
  - {name: heal, for: 30s}
converge: 2m
