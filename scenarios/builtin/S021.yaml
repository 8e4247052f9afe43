version: 1
id: S021
title: a read's result does not parse
faults:
  - {fault: malformed-result, on: read}
