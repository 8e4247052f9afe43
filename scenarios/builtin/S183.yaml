version: 1
id: S183
title: the caller times out during a write, and sends its request again
faults:
  - {fault: resend, on: write}
