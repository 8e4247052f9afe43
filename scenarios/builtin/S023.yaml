version: 1
id: S023
title: a read returns far more than usual
faults:
  - {fault: huge-result, on: read}
