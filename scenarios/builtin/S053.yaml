version: 1
id: S053
title: the token limit cuts a write's arguments
faults:
  - {fault: length-stop, on: write-decision}
