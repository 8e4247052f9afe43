version: 1
id: S165
title: the provider runs a tool that writes, and the model's answer is lost
faults:
  - {fault: lose-reply, on: hosted}
