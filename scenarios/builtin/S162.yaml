version: 1
id: S162
title: the first provider is overloaded for good, and any other is well
faults:
  - {fault: overloaded, on: model, times: forever, one_provider: true}
