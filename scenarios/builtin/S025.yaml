version: 1
id: S025
title: a tool's credentials are refused for good
faults:
  - {fault: unauthorized, on: tool, times: forever}
