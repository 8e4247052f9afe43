version: 1
id: S057
title: the model invents a parameter
faults:
  - {fault: invented-parameter, on: write-decision}
