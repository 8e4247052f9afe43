"""Signals, and waits for a child process."""

from __future__ import annotations

import os
import sys

from . import waits
from .patching import patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .patching import Function


def install() -> None:
    native = sys.modules["_signal"]  # the signal module calls this one
    patch(native, "signal", lambda real, number, handler: _unwrap(real(number, _wrap(handler))))
    patch(native, "getsignal", lambda real, number: _unwrap(real(number)))
    for name in ("kill", "killpg"):
        patch(os, name, _kill)
    if hasattr(os, "waitid"):
        patch(os, "waitid", _wait_for_id)
        patch(os, "waitpid", _wait_for_pid)


class _Handler:
    def __init__(self, real: Function) -> None:
        self.real = real

    def __call__(self, number: int, frame: object) -> None:
        waits.interrupt(lambda: self.real(number, frame))


def _wrap(handler: Any) -> Any:
    return _Handler(handler) if callable(handler) else handler


def _unwrap(handler: Any) -> Any:
    return handler.real if isinstance(handler, _Handler) else handler


def _kill(real: Function, target: int, number: int) -> None:
    if number != 0:
        waits.settle()
    real(target, number)


def _wait_for_id(real: Function, kind: int, child: int, options: int) -> Any:
    def has_news() -> object:
        try:
            return real(kind, child, options | os.WNOHANG | os.WNOWAIT)
        except OSError:
            return True  # the real call says what is wrong

    if not options & os.WNOHANG and waits.takes(None):
        waits.until(has_news, None)
    return real(kind, child, options)


def _wait_for_pid(real: Function, pid: int, options: int) -> Any:
    if options == 0 and (pid > 0 or pid == -1):
        os.waitid(os.P_PID if pid > 0 else os.P_ALL, max(pid, 0), os.WEXITED | os.WNOWAIT)
    return real(pid, options)
