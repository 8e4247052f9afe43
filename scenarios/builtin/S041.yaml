version: 1
id: S041
title: the model asks for a wait, as a date
faults:
  - {fault: rate-limit, on: model, how: date, wait: 5s}
