version: 1
id: S055
title: a tool call's arguments are not JSON
faults:
  - {fault: broken-json, on: decision}
