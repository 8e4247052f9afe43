version: 1
id: S022
title: a write's result does not parse
faults:
  - {fault: malformed-result, on: write}
