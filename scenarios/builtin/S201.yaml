version: 1
id: S201
title: a read's reply stalls in its body
faults:
  - {fault: stall, on: read}
