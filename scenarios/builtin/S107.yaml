version: 1
id: S107
title: an irreversible write's reply is lost, and its key cannot be asked about
case: fulfil
faults:
  - {fault: lose-reply, tool: POST /shipments}
  - {fault: failing-undo, on: undo, then: true}
