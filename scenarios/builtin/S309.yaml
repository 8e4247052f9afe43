version: 1
id: S309
title: the task is cancelled during the wait before a retry
faults:
  - {fault: cancel, on: call, when: after, delay: 1s}
  - {fault: rate-limit, on: call, how: seconds}
