version: 1
id: S185
title: a request comes twice, as after a double click
faults:
  - {fault: double-click, on: model, nth: 1, when: before}
