"""Describes the agent's connections, so that mishap can tell whether a byte is on its way."""

from __future__ import annotations

import _socket
import stat
import sys
from _weakref import ref
from os import fstat, readlink
from struct import Struct

from . import mcp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from .waits import Wait

# The kernel counts the bytes, since OpenSSL reads and writes past Python.
if sys.platform == "darwin":
    _OPTION, _INFO = 0x106, Struct("=B63xQQ8xQ")  # TCP_CONNECTION_INFO
    _LISTENING, _OPEN, _ENDED = 1, 4, (0, 5)

    def _count(info: bytes) -> tuple[int, int, int]:
        state, sent, resent, received = _INFO.unpack(info)
        return state, sent - resent, received
else:
    _OPTION, _INFO = 11, Struct("=B127xQ8xI52xQQ")  # TCP_INFO
    _LISTENING, _OPEN, _ENDED = 10, 1, (7, 8)

    def _count(info: bytes) -> tuple[int, int, int]:
        state, received, unsent, sent, resent = _INFO.unpack(info)
        return state, sent - resent + unsent, received


class Tracked:
    def __init__(self, socket: _socket.socket) -> None:
        self.socket = ref(socket)
        self.is_local = False  # its other end is the agent's too


_sockets: dict[int, Tracked] = {}  # by descriptor
_listening: set[int] = set()  # every port on which this process has listened


def track(socket: _socket.socket) -> Tracked:
    tracked = _sockets[socket.fileno()] = Tracked(socket)
    return tracked


def describe(waits: Iterable[Wait]) -> dict[str, Any]:
    """Returns the parts of a question that are about connections."""
    open_ones: list[tuple[int, _socket.socket, dict[str, int]]] = []
    known: set[int] = set()
    listens = False
    for descriptor, tracked in _sockets.copy().items():
        socket = tracked.socket()
        if socket is None or socket.fileno() != descriptor:
            continue
        if tracked.is_local:
            known.add(descriptor)
            continue
        try:
            state, sent, received = _count(socket.getsockopt(_socket.IPPROTO_TCP, _OPTION, _INFO.size))
            if state == _LISTENING:
                listens = True
                _listening.add(socket.getsockname()[1])
            elif state not in _ENDED:  # mishap has forgotten one that it has closed
                counts = {"sent": sent, "received": received, "ending": state != _OPEN}
                open_ones.append((socket.getsockname()[1], socket, counts))
            known.add(descriptor)
        except Exception:  # it is not TCP, or this kernel does not count
            continue

    conns, callers = dict(_wrappers()), {}
    try:
        for port, socket, counts in open_ones:  # each goes by the port of the end that connected
            if port in _listening:
                callers[str(socket.getpeername()[1])] = counts
            else:
                conns[str(port)] = counts
        foreign = any(fd not in known and not _is_local(fd) for wait in waits for fd in list(wait.descriptors))
    except (OSError, RuntimeError):  # it is changing
        foreign = True
    return {"conns": conns, "callers": callers if listens or callers else None, "foreign": foreign}


def _wrappers() -> Iterable[tuple[str, dict[str, int]]]:
    for wrapper in mcp.wrappers:
        process = wrapper.process
        if process.stdin and process.stdout and not process.stdout.closed:
            counts = {"sent": wrapper.sent, "received": wrapper.received, "ending": process.stdin.closed}
            yield f"mcp:{process.pid}", counts


def _is_local(descriptor: int) -> bool:
    """Reports whether only a thread or a process of the agent's can make a descriptor ready."""
    if stat.S_ISFIFO(fstat(descriptor).st_mode):
        return True
    return readlink(f"/proc/self/fd/{descriptor}").startswith(("anon_inode:[eventfd]", "anon_inode:[pidfd]", "pidfd:"))
