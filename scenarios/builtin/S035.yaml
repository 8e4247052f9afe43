version: 1
id: S035
title: a tool call is overtaken
faults:
  - {fault: reorder, on: tool}
