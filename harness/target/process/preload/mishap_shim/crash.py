"""Tells mishap whether Python ended on an uncaught exception.

On stderr, one that was handled and logged looks the same.
"""

from __future__ import annotations

import os
import sys

# A process that has loaded one of these takes requests, so its crash counts whoever started it.
_SERVERS = ("uvicorn", "hypercorn", "gunicorn", "granian", "waitress", "werkzeug.serving", "aiohttp.web")

_own_file: str | None = None
_server_file: str | None = None


def attach() -> None:
    global _own_file, _server_file
    _own_file = os.environ.pop("MISHAP_CRASH_FILE", None)  # a child's crash is the agent's to handle
    _server_file = os.environ.get("MISHAP_SERVER_CRASH_FILE")


def witness() -> None:
    error = getattr(sys, "last_value", None)
    headline = ""
    if isinstance(error, Exception) and not _is_failed_test(error):
        headline = f"{type(error).__name__}: {error}".rstrip(": ")
    if _own_file:
        _write(_own_file, headline)
    if _server_file and headline and any(name in sys.modules for name in _SERVERS):
        _write(_server_file, headline)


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
