version: 1
id: S050
title: the stream is cut inside a write's arguments
faults:
  - {fault: cut-stream, on: write-decision, how: arguments}
