version: 1
id: S166
title: the agent is killed just after the provider ran a tool that writes
faults:
  - {fault: kill, on: hosted, when: after}
