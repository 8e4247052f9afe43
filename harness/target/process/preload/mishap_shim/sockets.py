"""Blocking reads from sockets, with or without TLS. Connecting and writing wait in real time, which is brief."""

from __future__ import annotations

import socket
from select import POLLIN

from . import traffic, waits
from .patching import after_import, patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .patching import Function

# For each way to read, which of its arguments holds the flags.
_READS = {"recv": 1, "recvfrom": 1, "recv_into": 2, "recvfrom_into": 2, "accept": 1}
_WAITING_FLAGS = int(socket.MSG_PEEK | socket.MSG_WAITALL)


def install() -> None:
    patch(socket.socket, "__init__", _open)
    patch(socket, "socketpair", _open_pair)
    patch(socket.socket, "listen", _listen)
    for name, flags_at in _READS.items():
        patch(socket.socket, name, _reader(flags_at))
    after_import("ssl", lambda ssl: patch(ssl.SSLSocket, "read", _read_tls))


def _open(real: Function, sock: socket.socket, *args: Any, **options: Any) -> None:
    real(sock, *args, **options)
    traffic.track(sock)


def _open_pair(real: Function, *args: Any, **options: Any) -> Any:
    pair = real(*args, **options)
    for end in pair:
        traffic.track(end).is_local = True
    return pair


def _listen(real: Function, sock: socket.socket, *args: Any) -> None:
    real(sock, *args)
    traffic.track(sock).is_local = sock.family == socket.AF_UNIX  # such as gunicorn's control socket


def _await_data(sock: socket.socket, message: str) -> None:
    timeout = sock.gettimeout()
    if not waits.takes(timeout) or sock.fileno() < 0:
        return
    if timeout is None and any(sock.getsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, 16)):
        return  # the kernel times this one
    wait = waits.DescriptorWait({sock.fileno(): POLLIN})
    if waits.wait_for(wait, timeout) == 0 and not wait.ready():
        raise socket.timeout(message)


def _reader(flags_at: int) -> Function:
    def read(real: Function, sock: socket.socket, *args: Any, **options: Any) -> Any:
        flags = args[flags_at] if len(args) > flags_at else options.get("flags", 0)
        wants_nothing = args and isinstance(args[0], int) and args[0] <= 0
        if not wants_nothing and not flags & ~_WAITING_FLAGS:
            _await_data(sock, "timed out")
        return real(sock, *args, **options)

    return read


def _read_tls(real: Function, sock: Any, *args: Any, **options: Any) -> Any:
    if args[:1] != (0,) and sock._sslobj and not sock.pending():
        _await_data(sock, "The read operation timed out")
    return real(sock, *args, **options)
