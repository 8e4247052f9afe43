version: 1
id: S031
title: the second write is down for good
faults:
  - {fault: outage, on: write, nth: 2}
