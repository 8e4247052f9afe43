version: 1
id: D007
title: one tenant floods the agent with work
rate: 4
tenants: {north: 5, south: 3, west: 2}
phases:
  - {name: steady, for: 30s}
  - name: fault
    for: 5s
    rate: 80
    tenants: {north: 1}
  - name: fault
    for: 1m
    rate: 24
    tenants: {north: 22, south: 1, west: 1}
  - {name: heal, for: 1m}
converge: 2m
