version: 1
id: S300
title: the token limit cuts a write's arguments, every time
faults:
  - {fault: length-stop, on: write-decision, times: forever}
