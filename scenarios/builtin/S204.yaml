version: 1
id: S204
title: a tool goes on asking for a wait
faults:
  - {fault: rate-limit, on: tool, how: date, wait: 5s, times: forever}
