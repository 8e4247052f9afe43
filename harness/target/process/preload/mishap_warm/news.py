"""How a witness or a fork tells mishap what the agent does. See warm.message in Go."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

from . import connect


class Line:
    def __init__(self) -> None:
        self._address, self._pid = os.environ["MISHAP_WARM"], os.getpid()

    def tell(self, news: dict[str, Any]) -> None:
        """Waits until mishap has heard, so that it knows what comes after."""
        with suppress(OSError), closing(connect(self._address)) as connection:
            connection.sendall(json.dumps({"pid": self._pid, **news}).encode() + b"\n")
            connection.recv(1)

    def tell_settings(self, matters: Callable[[str], bool]) -> None:
        """From now on, tells of each variable that is set or removed."""

        def telling(change: Any) -> Any:
            def change_and_tell(environ: object, key: Any, *value: Any) -> None:
                change(environ, key, *value)
                if matters(name := os.fsdecode(key)):
                    self.tell({"sets": {"name": name, "value": os.fsdecode(*value) if value else None}})

            return change_and_tell

        kind = type(os.environ)
        for method in ("__setitem__", "__delitem__"):
            setattr(kind, method, telling(vars(kind)[method]))
