version: 1
id: S120
title: the payments service refuses a charge
case: fulfil
faults:
  - {fault: conflict, tool: POST /charges}
