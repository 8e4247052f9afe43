version: 1
id: S224
title: a transaction with an effect fails to serialize
faults:
  - {fault: serialization-failure, on: effect-commit}
