version: 1
id: S064
title: the last answer's stream stalls
faults:
  - {fault: stall, on: answer}
