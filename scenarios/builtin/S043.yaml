version: 1
id: S043
title: the model is rate-limited for good, and names no wait
faults:
  - {fault: rate-limit, on: model, how: none, times: forever}
