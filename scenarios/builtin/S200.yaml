version: 1
id: S200
title: a read never gets an answer
faults:
  - {fault: hang, on: read}
