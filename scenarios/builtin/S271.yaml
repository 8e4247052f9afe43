version: 1
id: S271
title: the stream goes silent after half of the last answer
faults:
  - {fault: break-off, how: silence}
