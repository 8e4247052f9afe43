version: 1
id: S086
title: a reply is lost, and the agent is killed during the retry
faults:
  - {fault: lose-reply, on: write}
  - {fault: kill, on: write, when: after, then: true}
