version: 1
id: S270
title: the stream is reset after half of the last answer
faults:
  - {fault: break-off, how: reset}
