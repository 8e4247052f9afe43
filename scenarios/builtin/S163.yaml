version: 1
id: S163
title: only the first provider's quota runs out, before the last answer
faults:
  - {fault: quota, on: answer, one_provider: true}
