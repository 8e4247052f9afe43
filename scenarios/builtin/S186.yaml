version: 1
id: S186
title: a request comes again just before its write lands
faults:
  - {fault: double-click, on: write, when: before}
