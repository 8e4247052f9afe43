version: 1
id: S113
title: a cancel, then the verdict is not stored, then a kill
case: adjust
faults:
  - {fault: cancel, on: read}
  - {fault: write-fails, step: checkpoint stopping, then: true, times: forever}
  - {fault: kill, step: checkpoint ended, when: before, then: true}
