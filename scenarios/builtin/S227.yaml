version: 1
id: S227
title: the commit of an effect is slow
faults:
  - {fault: latency, on: effect-commit, delay: 3s}
