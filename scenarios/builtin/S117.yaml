version: 1
id: S117
title: the model demands a long wait, twice
faults:
  - {fault: rate-limit, on: model, wait: 50s, times: 2}
