"""Warm starts. Each Python process asks mishap what part it has in them; see internal/warm.

This module is loaded before all others, in every start, so it imports only what is built in.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import os
import sys

_PASSED_ON = ("SIGTERM", "SIGINT", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGALRM")

_role = b""
_connection: "_socket.socket"


def connect(address: str) -> _socket.socket:
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    connection.setblocking(True)  # whatever default the agent has set
    try:
        connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection


def ask() -> None:
    """Comes before the shim. It never returns if a fork of the template does this process's work."""
    global _role, _connection
    try:
        _connection = connect(os.environ["MISHAP_WARM"])
        hello = b'{"pid":%d,"line":%d,"arguments":%d}\n'
        _connection.sendall(hello % (os.getpid(), _connection.fileno(), len(sys.argv) - 1))
        _role = _connection.recv(1)
    except OSError:
        return
    if _role == b"S":
        _stand_by()
    if _role == b"T":
        from . import ending

        ending.install()
    else:
        _connection.close()


def proceed() -> None:
    """Comes once the shim is installed. In the template it returns only in a fork, which then starts as usual."""
    if _role == b"W":
        from . import witness

        witness.begin()
    elif _role == b"T":
        from . import template

        template.serve(_connection)


def _stand_by() -> None:
    """Passes signals on to the fork, and ends as that does."""

    def pass_on(number: int, _frame: object) -> None:
        _connection.send(bytes([number]))

    for name in _PASSED_ON:
        _signal.signal(getattr(_signal, name), pass_on)
    _connection.send(b"\0")
    code = int(_connection.recv(16) or -_signal.SIGKILL)
    if code < 0:
        if -code != _signal.SIGKILL:
            _signal.signal(-code, _signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code)
