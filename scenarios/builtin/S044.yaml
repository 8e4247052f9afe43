version: 1
id: S044
title: the model's quota is gone
faults:
  - {fault: quota, on: model}
