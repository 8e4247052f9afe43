version: 1
id: S027
title: a tool asks for a wait
faults:
  - {fault: rate-limit, on: tool}
