version: 1
id: S011
title: a gateway answers a write with an HTML page
faults:
  - {fault: gateway-page, on: write}
