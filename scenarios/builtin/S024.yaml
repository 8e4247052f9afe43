version: 1
id: S024
title: a read's result changes shape
faults:
  - {fault: drifted-result, on: read}
