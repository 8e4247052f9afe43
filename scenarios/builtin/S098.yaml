version: 1
id: S098
title: the third write is refused for good
faults:
  - {fault: unauthorized, on: write, nth: 3, times: forever}
