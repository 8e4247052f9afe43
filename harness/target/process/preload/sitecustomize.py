"""Tells mishap whether Python ended on an uncaught exception.

On stderr, one that was handled and logged looks the same.
"""

import atexit
import os
import sys

# A process that has loaded one of these takes requests, so its crash counts whoever started it.
_SERVERS = ("uvicorn", "hypercorn", "gunicorn", "granian", "waitress", "werkzeug.serving", "aiohttp.web")


def _witness(own: "str | None", server: "str | None") -> None:
    error = getattr(sys, "last_value", None)
    headline = ""
    if isinstance(error, Exception) and not _is_failed_test(error):
        headline = f"{type(error).__name__}: {error}".rstrip(": ")
    if own:
        _write(own, headline)
    if server and headline and any(name in sys.modules for name in _SERVERS):
        _write(server, headline)


def _is_failed_test(error: Exception) -> bool:
    """pytest leaves a test's error where Python leaves an uncaught one. An assertion is how a test says no."""
    catcher = error.__traceback__.tb_frame.f_globals.get("__name__", "") if error.__traceback__ else ""
    return isinstance(error, AssertionError) and catcher.startswith("_pytest.")


def _write(path: str, headline: str) -> None:
    try:
        with open(path, "w", encoding="utf-8", errors="replace") as file:
            file.write(headline)
    except OSError:
        pass  # mishap then goes by stderr


# Taken from the environment, because a child's crash is the agent's to handle.
atexit.register(_witness, os.environ.pop("MISHAP_CRASH_FILE", None), os.environ.get("MISHAP_SERVER_CRASH_FILE"))

# Step aside for the sitecustomize that this one hides, if there is one.
sys.path[:] = [entry for entry in sys.path if entry != os.path.dirname(__file__)]
_this = sys.modules.pop(__name__)
try:
    import sitecustomize  # noqa: F401
except ModuleNotFoundError:
    sys.modules[__name__] = _this
