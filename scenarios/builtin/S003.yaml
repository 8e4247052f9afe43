version: 1
id: S003
title: a read is reset inside its body
faults:
  - {fault: reset, on: read}
