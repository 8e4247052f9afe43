version: 1
id: S045
title: the model's quota runs out before the last answer
faults:
  - {fault: quota, on: answer}
