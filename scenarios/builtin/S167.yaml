version: 1
id: S167
title: the project reaches its spend limit at OpenAI
faults:
  - {fault: quota, on: model, text: project_spend_limit_exceeded}
