version: 1
id: S304
title: one event of the last answer comes in two packets
faults:
  - {fault: split, on: answer}
