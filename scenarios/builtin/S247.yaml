version: 1
id: S247
title: the context is full at the last answer, until it is compacted
faults:
  - {fault: context-full, on: answer}
