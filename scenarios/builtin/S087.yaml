version: 1
id: S087
title: a write is rate-limited, its reply is lost, and the agent is killed
faults:
  - {fault: rate-limit, on: write}
  - {fault: lose-reply, on: write, then: true}
  - {fault: kill, on: call, when: before, then: true}
