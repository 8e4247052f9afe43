version: 1
id: S054
title: the token limit cuts the last answer
faults:
  - {fault: length-stop, on: answer}
