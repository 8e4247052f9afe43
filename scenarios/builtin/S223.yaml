version: 1
id: S223
title: the commit of an effect fails, by a broken connection or an I/O error
faults:
  - {fault: write-fails, on: effect-commit}
