version: 1
id: S015
title: the reply to the second write is lost
faults:
  - {fault: lose-reply, on: write, nth: 2}
