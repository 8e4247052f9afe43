version: 1
id: S160
title: a side call, such as for a title, keeps failing
faults:
  - {fault: server-error, on: side, times: forever}
