"""openai_plain.py for `opentelemetry-instrument`. Each argument is a request, and gets a trace of its own."""

import sys

from opentelemetry import trace

from openai_plain import converse
from shared.task import TASK

for request in sys.argv[1:] or [TASK]:
    with trace.get_tracer("support").start_as_current_span("handle request"):
        print(converse(request))
