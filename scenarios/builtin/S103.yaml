version: 1
id: S103
title: a kill after the second write, and then the model's quota runs out
faults:
  - {fault: kill, on: write, when: after, nth: 2}
  - {fault: quota, on: model, then: true}
