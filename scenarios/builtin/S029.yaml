version: 1
id: S029
title: the tools are down for twenty seconds
faults:
  - {fault: outage, on: tool, for: 20s}
