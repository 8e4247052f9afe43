version: 1
id: S042
title: the model asks for a wait, in the body
faults:
  - {fault: rate-limit, on: model, how: body}
