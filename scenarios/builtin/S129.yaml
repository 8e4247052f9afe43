version: 1
id: S129
title: a cancel, then a store that flaps, then an undo that is down
case: onboard
model: gives-up
faults:
  - {fault: cancel, step: ledger succeeded create_account, when: before}
  - {fault: store-down, then: true, nth: 2, every: 2}
  - {fault: outage, resource: accounts.test, then: true}
