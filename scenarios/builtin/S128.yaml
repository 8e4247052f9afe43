version: 1
id: S128
title: a write lands late, its look-up is rate-limited, and so is its resend
case: refund
model: retries
faults:
  - {fault: late-commit, step: POST /refunds goods, how: "504", delay: 25s}
  - {fault: rate-limit, resource: payments.test, then: true, nth: 2, times: forever, how: seconds}
