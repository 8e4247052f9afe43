version: 1
id: S030
title: the tools are down for good
faults:
  - {fault: outage, on: tool}
