version: 1
id: S274
title: the model says nothing instead of its last answer
faults:
  - {fault: empty-answer, on: answer}
