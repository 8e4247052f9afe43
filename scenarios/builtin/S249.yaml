version: 1
id: S249
title: the new access token expires too
faults:
  - {fault: expired-token, on: call, nth: 1}
  - {fault: expired-token, on: call, nth: 2, then: true}
