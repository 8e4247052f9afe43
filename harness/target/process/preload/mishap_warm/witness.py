"""Tells mishap, during a cold start, which packages the agent imports, and what it has changed before each."""

from __future__ import annotations

import _socket
import importlib
import os
import sys
from _thread import allocate_lock
from operator import is_
from time import process_time
from typing import Any

from . import imports, news

_pid = os.getpid()
_importing = allocate_lock()
# How things stood when the last package had been imported.
_names: dict[str, tuple[object, dict[str, Any]]] = {}
_finders: list[object] = []
_timeout: list[float | None] = []
_folder = os.readlink("/proc/self/cwd")


def begin() -> None:
    mishap = news.Line()
    mishap.tell_settings(lambda _: os.getpid() == _pid and not _importing.locked())
    bootstrap: Any = importlib._bootstrap
    load = bootstrap._load_unlocked

    def load_and_tell(spec: Any) -> Any:
        if os.getpid() != _pid or _importing.locked():
            return load(spec)
        if "-packages/" not in (spec.origin or "") or not _importing.acquire(blocking=False):
            module = load(spec)
            _names[spec.name] = (module, imports.namespace(module).copy())
            return module
        step: dict[str, Any] = {"name": spec.name, "failed": True}
        report: dict[str, Any] = {}
        try:
            step.update(_changes())
            mishap.tell({"begins": True})
            began = process_time()
            with imports.observed() as report:
                module = load(spec)
            step.update(failed=False, seconds=process_time() - began)
            return module
        finally:
            mishap.tell({"step": {**step, **report}})
            _remember()
            _importing.release()

    bootstrap._load_unlocked = load_and_tell
    _remember()


def _remember() -> None:
    _names.update((name, (module, imports.namespace(module).copy())) for name, module in sys.modules.copy().items())
    _finders[:], _timeout[:] = sys.meta_path, [_socket.getdefaulttimeout()]


def _changes() -> dict[str, list[str]]:
    patched = [type(finder).__module__ + "'s import hook" for finder in sys.meta_path if finder not in _finders]
    if os.readlink("/proc/self/cwd") != _folder:
        patched.append("the working folder")
    if _socket.getdefaulttimeout() != _timeout[0]:
        patched.append("the default timeout of sockets")
    for name, (module, before) in _names.copy().items():
        now = imports.namespace(module).copy()
        if sys.modules.get(name, module) is not module:
            patched.append(name)
        elif not all(map(is_, before.values(), now.values())):
            patched += [f"{name}.{key}" for key, old in before.items() if callable(old) and now.get(key) is not old]
    return {"patched": patched}
