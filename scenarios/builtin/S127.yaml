version: 1
id: S127
title: a write fails twice, and is then applied with no reply
case: refund
model: retries
faults:
  - {fault: server-error, step: POST /refunds postage, times: 2}
  - {fault: lose-reply, resource: payments.test, then: true, nth: 2, how: silence}
