version: 1
id: S189
title: a deploy comes during the first model call
faults:
  - {fault: deploy, on: model, nth: 1}
