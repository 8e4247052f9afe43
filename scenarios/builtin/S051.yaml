version: 1
id: S051
title: the stream is cut just before its finish
faults:
  - {fault: cut-stream, on: write-decision, how: finish}
