version: 1
id: S242
title: the model sends keep-alives for ever
faults:
  - {fault: keep-alive, on: model, nth: 1} # one place will do, and each run plays two hours
