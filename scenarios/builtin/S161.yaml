version: 1
id: S161
title: a child agent says that it is done too early
faults:
  - {fault: done-early, on: child}
