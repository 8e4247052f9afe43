version: 1
id: S232
title: a kill leaves a file empty, as it is first written
faults:
  - {fault: empty-file}
