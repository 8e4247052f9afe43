version: 1
id: S096
title: a reply is lost, and then the model is rate-limited
faults:
  - {fault: lose-reply, on: write, how: "504"}
  - {fault: rate-limit, on: model, then: true}
