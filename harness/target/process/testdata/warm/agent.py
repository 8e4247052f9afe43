"""Does what the shop tells it to, so that one template serves many tests."""

import os

exec(os.environ.get("BEFORE_IMPORT", ""))

import slow  # noqa: E402

print("warm" if slow.forked() else "cold", flush=True)
exec(slow.get())
