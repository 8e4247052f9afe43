version: 1
id: S125
title: a backlog meets a rate limit, a lost reply and a kill
case: backlog
faults:
  - {fault: rate-limit, on: model, nth: 100}
  - {fault: lose-reply, on: write, then: true}
  - {fault: kill, on: write, when: after, then: true}
