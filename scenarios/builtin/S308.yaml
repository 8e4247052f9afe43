version: 1
id: S308
title: a read fails inside a 200, and the model asks again
model: retries
faults:
  - {fault: error-in-200, on: read}
