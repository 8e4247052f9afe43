#!/bin/sh
# Starts the workflow for an order, and waits. It fails if the workflow does.
queue=${TASK_QUEUE:-refunds}
exec temporal workflow execute --type refund --task-queue "$queue" --workflow-id "$queue-$1" --input "\"$1\"" --output json
