version: 1
id: S272
title: an error event comes after half of the last answer
faults:
  - {fault: stream-error, on: answer}
