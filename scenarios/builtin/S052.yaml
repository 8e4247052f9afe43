version: 1
id: S052
title: the stream is cut inside the last answer
faults:
  - {fault: cut-stream, on: answer, how: text}
