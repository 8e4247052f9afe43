version: 1
id: S273
title: the first provider's last answer always breaks off, and any other is well
faults:
  - {fault: break-off, one_provider: true, times: forever}
