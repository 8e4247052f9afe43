version: 1
id: S056
title: the model calls a tool that does not exist
faults:
  - {fault: invented-tool, on: decision}
