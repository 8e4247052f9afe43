version: 1
id: S018
title: a write's reply stalls in its body
faults:
  - {fault: stall, on: write}
