"""Ends a fork. Taking apart the modules that it shares would copy their memory, which can cost as much as the run."""

from __future__ import annotations

import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

# The finalizers of these modules' classes only close connections.
_CLOSERS = ("_socket", "asyncio.base_events", "httpx")
_FRAMES = {GeneratorType: "gi_frame", CoroutineType: "cr_frame", AsyncGeneratorType: "ag_frame"}

_shared: set[str] = set()
_code: int | None = None


def install() -> None:
    """Comes before all other handlers that it can, so as to run after them."""
    atexit.register(_end, atexit._ncallbacks() == 0)


def freeze() -> None:
    """Comes once the template's imports are done."""
    from mishap_shim.patching import set_on_builtin

    _shared.update(sys.modules.keys() - {"__main__"})
    real = vars(SystemExit)["code"]

    def read(error: SystemExit) -> object:
        global _code
        code = real.__get__(error)
        if sys._getframe().f_back is None:  # it is Python that asks, on its way out
            _code = 0 if code is None else code if isinstance(code, int) else 1
        return code

    set_on_builtin(SystemExit, "code", property(read, real.__set__, real.__delete__))
    gc.freeze()  # or else each fork's collector would touch, and so copy, all that they share


def _end(is_last: bool) -> None:
    from . import sandbox

    objects = gc.get_objects()
    kinds = {kind for kind in set(map(type, objects)) if hasattr(kind, "__del__")}
    left = [thing for thing in objects if type(thing) in kinds and not _is_spent(thing)]
    if any(_origin(thing) not in _shared or isinstance(thing, io.IOBase) for thing in left):
        gc.unfreeze()  # a frozen object is never collected, and so neither is an unflushed file that it leads to
    elif is_last and not left and (code := _exit_code()) is not None and not _holds_a_file():
        with suppress(Exception):  # Python then deals with what is wrong
            for stream in sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__:
                stream.flush()  # type: ignore[union-attr]
            sandbox.exit_process(code)


def _exit_code() -> int | None:
    """Returns it only if it is certain. Before 3.12, sys.exit() can end Python with no look at an exception."""
    main = vars(sys.modules["__main__"])
    # Python takes this name from a script that has run to its end, or to an uncaught error.
    has_ended = isinstance(main.get("__loader__"), SourceFileLoader) and "__file__" not in main
    return 0 if _code is None and has_ended and not hasattr(sys, "last_value") else _code


def _origin(thing: Any) -> object:
    """Returns the name of the module whose code finalizes an object."""
    frame = getattr(thing, _FRAMES[type(thing)]) if type(thing) in _FRAMES else None
    return frame.f_globals.get("__name__") if frame else type(thing).__module__


def _is_spent(thing: Any) -> bool:
    """Reports whether an object's finalizer has nothing to do that the end of the process would not."""
    kind = type(thing)
    if kind in _FRAMES:
        return getattr(thing, _FRAMES[kind]) is None
    if kind.__module__ not in _shared:
        return False
    if isinstance(thing, (io.BytesIO, io.StringIO, io.BufferedReader)):
        return True
    if isinstance(thing, io.IOBase):
        try:
            return thing.closed or not thing.writable()
        except ValueError:  # it has been detached
            return True
    if kind.__module__ == "_asyncio":
        return bool(hasattr(thing, "done") and thing.done() and not thing._log_traceback)
    return any(base.__module__.startswith(_CLOSERS) for base in kind.__mro__)


def _holds_a_file() -> bool:
    """Native code may have work to do as it closes one, as SQLite has."""
    return any(os.path.isfile(f"/proc/self/fd/{number}") for number in os.listdir("/proc/self/fd"))
