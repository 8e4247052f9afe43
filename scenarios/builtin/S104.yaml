version: 1
id: S104
title: a kill after each of two writes, and then the model's quota runs out
case: refund
faults:
  - {fault: kill, step: POST /refunds goods, when: after}
  - {fault: kill, step: POST /refunds postage, when: after, then: true}
  - {fault: quota, on: model, then: true}
