"""Starts mishap's wrapper in place of each MCP server that speaks over stdio."""

from __future__ import annotations

import os
import sys

from . import settings
from .patching import after_import, patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subprocess import Popen
    from types import FrameType
    from typing import Any

    from .patching import Function

# A server is known by who starts it, never by its name: any other child runs untouched.
# FastMCP and the frameworks all go through the official SDK.
_TRANSPORT = "mcp.client.stdio"


class Wrapper:
    """The pipes to a wrapper, and the bytes that have gone through them."""

    def __init__(self, process: Popen[bytes]) -> None:
        self.process = process
        self.sent = self.received = 0


wrappers: list[Wrapper] = []


def install() -> None:
    after_import("subprocess", lambda subprocess: patch(subprocess.Popen, "__init__", _start))


def _called_by_transport() -> bool:
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__name__") != _TRANSPORT:
        frame = frame.f_back
    return frame is not None


def _start(real: Function, process: Popen[bytes], args: Any, *more: Any, **options: Any) -> None:
    argv = list(args) if isinstance(args, (list, tuple)) and not options.get("shell") else []
    by_hand = argv[1:2] == ["mcp"] and os.path.basename(argv[0]) == "mishap"
    if not (settings.run.socket and argv and (by_hand or _called_by_transport())):
        real(process, args, *more, **options)
        return
    env = os.environ if options.get("env") is None else options["env"]
    options["env"] = {**env, "MISHAP_SOCKET": settings.run.socket}
    arguments = argv[1:] if by_hand else ["mcp", "--", *argv]
    real(process, [settings.run.wrapper, *arguments], *more, **options)
    if settings.run.skip:
        if not hasattr(os.read, "__wrapped__"):  # event loops use these two on pipes
            patch(os, "read", _read)
            patch(os, "write", _write)
        wrappers.append(Wrapper(process))


def _is(pipe: Any, descriptor: int) -> bool:
    try:
        return bool(pipe and pipe.fileno() == descriptor)
    except ValueError:
        return False  # it is closed


def _read(real: Function, descriptor: int, size: int) -> bytes:
    data: bytes = real(descriptor, size)
    for wrapper in wrappers:
        if _is(wrapper.process.stdout, descriptor):
            wrapper.received += len(data)
    return data


def _write(real: Function, descriptor: int, data: bytes) -> int:
    size: int = real(descriptor, data)
    for wrapper in wrappers:
        if _is(wrapper.process.stdin, descriptor):
            wrapper.sent += size
    return size
