version: 1
id: S118
title: every answer of the model takes most of its timeout, and most attempts fail
case: refund
faults:
  - {fault: latency, on: model, delay: 5s, times: forever}
  - {fault: overloaded, on: model, times: 2}
  - {fault: hang, on: model, every: 2}
