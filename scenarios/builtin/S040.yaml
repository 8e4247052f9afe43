version: 1
id: S040
title: the model asks for a wait, in seconds
faults:
  - {fault: rate-limit, on: model}
