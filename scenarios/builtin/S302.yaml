version: 1
id: S302
title: a tool asks for a wait, as a date
faults:
  - {fault: rate-limit, on: tool, how: date}
