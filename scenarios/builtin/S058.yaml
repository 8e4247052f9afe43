version: 1
id: S058
title: the model says nothing instead of making a write
faults:
  - {fault: empty-answer, on: write-decision}
