version: 1
id: S130
title: the model gives up, the undo is rate-limited, and a cancel comes during the wait
case: onboard
model: gives-up
faults:
  - {fault: invented-tool, resource: model.test, nth: 3}
  - {fault: cancel, step: child 1, then: true, when: after, delay: 1s}
  - {fault: rate-limit, step: undo POST /accounts, then: true, how: seconds}
