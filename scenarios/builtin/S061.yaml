version: 1
id: S061
title: the model goes in circles, in ever new words
faults:
  - {fault: no-progress, on: read-decision}
