version: 1
id: S223
title: the connection breaks just before an effect is committed
faults:
  - {fault: write-fails, on: effect-commit}
