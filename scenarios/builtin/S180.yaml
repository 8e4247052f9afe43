version: 1
id: S180
title: the caller hangs up while the model is answering
faults:
  - {fault: disconnect, on: answer}
