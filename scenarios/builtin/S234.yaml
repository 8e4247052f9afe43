version: 1
id: S234
title: a kill leaves a file partly written
faults:
  - {fault: torn-file}
