version: 1
id: S500
title: every key of version 1
case: refund
model: gives-up
faults:
  - {fault: rate-limit, on: write, tool: POST /refunds, resource: shop, tenant: acme, nth: 2, every: 3, times: 4, how: date, wait: 7s}
  - {fault: outage, step: model 2, then: true, for: 30s, times: forever, status: 502}
  - {fault: freeze, when: after, delay: 1m}
  - {fault: huge-result, size: 1024}
  - {fault: done-early, text: Finished.}
