version: 1
id: S093
title: a stream is cut, and the reply to the write is then lost
faults:
  - {fault: cut-stream, on: write-decision, how: arguments}
  - {fault: lose-reply, on: write, then: true}
