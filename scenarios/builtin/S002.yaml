version: 1
id: S002
title: the model's connection is refused once
faults:
  - {fault: refuse, on: model}
