version: 1
id: S239
title: an SQLite database is locked for a second, as it is first written
faults:
  - {fault: store-busy, for: 1s}
