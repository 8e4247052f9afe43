version: 1
id: S184
title: the caller times out before the model has answered, and sends its request again
faults:
  - {fault: resend, on: model, nth: 1, when: before}
