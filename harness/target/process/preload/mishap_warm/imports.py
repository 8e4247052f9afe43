"""Finds out what one import does, for the witness and the template alike."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_reported = {"__mp_main__"}  # multiprocessing's second name for __main__


@contextmanager
def observed() -> Iterator[dict[str, Any]]:
    """Fills in a report, which is warm.step in Go."""
    report: dict[str, Any] = {}
    variables: set[str] = set()
    environ = type(os.environ)
    originals = {name: vars(environ)[name] for name in ("__getitem__", "__setitem__", "__delitem__", "__iter__")}

    def noting(original: Any) -> Any:
        def method(self: object, *args: Any) -> Any:
            if not args:
                report["scans"] = True
            elif isinstance(args[0], (str, bytes)):
                variables.add(os.fsdecode(args[0]))
            return original(self, *args)

        return method

    report["earlier"] = _new_modules()
    for name, original in originals.items():
        setattr(environ, name, noting(original))
    try:
        yield report
    finally:
        for name, original in originals.items():
            setattr(environ, name, original)
        report.update(variables=list(variables), modules=_new_modules())


def namespace(module: object) -> dict[str, Any]:
    """Returns a module's names, without waking one that loads itself at the first look."""
    try:
        names: dict[str, Any] = object.__getattribute__(module, "__dict__")
    except AttributeError:
        return {}
    return names


def _new_modules() -> dict[str, dict[str, str]]:
    found = {}
    for name, module in sys.modules.copy().items():
        if name not in _reported:
            _reported.add(name)
            names = namespace(module)
            file = names.get("__file__")
            found[name] = {
                "file": file if isinstance(file, str) else "",
                "loader": type(names.get("__loader__")).__module__,
            }
    return found
