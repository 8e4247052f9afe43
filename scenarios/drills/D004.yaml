version: 1
id: D004
title: tasks fail after their writes while the undo service is down
rate: 2
tenants: {north: 5, south: 3, west: 2}
phases:
  - {name: steady, for: 30s}
  - name: fault
    for: 10m
    faults:
      - {fault: server-error, on: answer, status: 400, tenant: west}
      - {fault: failing-undo}
  - {name: heal, for: 1m}
converge: 2m
