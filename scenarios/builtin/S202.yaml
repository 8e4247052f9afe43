version: 1
id: S202
title: a gateway answers for the model with an HTML page
faults:
  - {fault: gateway-page, on: model}
