version: 1
id: S248
title: the access token expires, for all calls at once
faults:
  - {fault: expired-token, on: call}
