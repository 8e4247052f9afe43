version: 1
id: S082
title: the approval expires
faults:
  - {fault: expire-approval, on: model, nth: 1}
