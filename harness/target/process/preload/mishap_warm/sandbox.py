"""The system calls by which a fork enters its run's sandbox. Mishap supplies their numbers and arguments."""

from __future__ import annotations

import _socket
import ctypes
import errno
import os
import signal
import struct
from typing import Any

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_SECCOMP_SET_MODE_FILTER = 1

_libc = ctypes.CDLL(None, use_errno=True)


def _call(function: Any, *args: int | bytes) -> int:
    result: int = function(*(ctypes.c_long(arg) if isinstance(arg, int) else arg for arg in args))
    if result < 0:
        raise OSError(ctypes.get_errno(), "cannot enter the sandbox")
    return result


def adopt_orphans() -> None:
    _call(_libc.prctl, _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def die_with_parent() -> None:
    _call(_libc.prctl, _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def exit_process(code: int) -> None:
    """Unlike os._exit, it lets native libraries flush their output. No other thread runs Python meanwhile."""
    ctypes.PyDLL(None).exit(code)


def enter(rules: dict[str, Any], files: list[int], mishap: _socket.socket) -> None:
    """Does what sandbox.Enter does in Go, after the moves that bring a fork to where a cold start begins."""
    for number, file in rules["joins"] or ():
        _call(_libc.syscall, number, files[file], 0)
    _call(_libc.syscall, rules["capset"], *map(bytes.fromhex, rules["capabilities"]))
    die_with_parent()

    code = bytes.fromhex(rules["filter"])
    instructions = ctypes.create_string_buffer(code)
    program = struct.pack("HP", len(code) // 8, ctypes.addressof(instructions))
    flags, old_flags = rules["flags"]
    try:
        listener = _call(_libc.syscall, rules["seccomp"], _SECCOMP_SET_MODE_FILTER, flags, program)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        listener = _call(_libc.syscall, rules["seccomp"], _SECCOMP_SET_MODE_FILTER, old_flags, program)
    mishap.sendmsg([b"\0"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))], rules["hand_over"])
    os.close(listener)
