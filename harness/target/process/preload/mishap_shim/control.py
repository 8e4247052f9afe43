"""The connection on which mishap is asked about the clock. A question blocks until it is answered."""

from __future__ import annotations

import _socket
from json import dumps, loads
from os import getpid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Control:
    def __init__(self, path: str) -> None:
        self.path = path
        self._socket: _socket.socket | None = None

    def greet(self) -> float:
        """Connects, and returns mishap's date in seconds."""
        self._socket = _socket.socket(_socket.AF_UNIX)
        self._socket.settimeout(None)
        self._socket.connect(self.path)
        return float(self.ask({"role": "python-clock", "pid": getpid()})["date"]) / 1e3

    def ask(self, question: dict[str, Any]) -> dict[str, Any]:
        if self._socket is None:
            self.greet()
        assert self._socket
        self._socket.sendall(dumps(question).encode() + b"\n")
        answer: dict[str, Any] = loads(self._socket.recv(256))
        return answer

    def hang_up(self) -> None:
        """The next question connects anew."""
        socket, self._socket = self._socket, None
        if socket:
            try:
                socket.close()
            except OSError:
                return  # the agent has closed it
