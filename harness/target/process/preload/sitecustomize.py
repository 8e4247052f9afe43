"""Tells mishap whether Python ended on an uncaught exception.

On stderr, one that was handled and logged looks the same.
"""

import atexit
import os
import sys


def _witness(path: str) -> None:
    error = getattr(sys, "last_value", None)
    headline = ""
    if isinstance(error, Exception):
        headline = f"{type(error).__name__}: {error}".rstrip(": ")
    try:
        with open(path, "w", encoding="utf-8", errors="replace") as file:
            file.write(headline)
    except OSError:
        pass  # mishap then goes by stderr


# Taken from the environment, because a child's crash is the agent's to handle.
_crash_file = os.environ.pop("MISHAP_CRASH_FILE", None)
if _crash_file:
    atexit.register(_witness, _crash_file)

# Step aside for the sitecustomize that this one hides, if there is one.
sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
_this = sys.modules.pop(__name__)
try:
    import sitecustomize  # noqa: F401
except ModuleNotFoundError:
    sys.modules[__name__] = _this
