"""Tells mishap, during a cold start, which packages the agent imports, and what it has changed before each."""

from __future__ import annotations

import importlib
import os
from _thread import allocate_lock
from time import process_time
from typing import Any

from . import imports, news
from .changes import Changes

_pid = os.getpid()
_importing = allocate_lock()


def begin() -> None:
    mishap, changes = news.Line(), Changes()
    mishap.tell_settings(lambda _: os.getpid() == _pid and not _importing.locked())
    bootstrap: Any = importlib._bootstrap
    load = bootstrap._load_unlocked

    def load_and_tell(spec: Any) -> Any:
        if os.getpid() != _pid or _importing.locked():
            return load(spec)
        if "-packages/" not in (spec.origin or "") or not _importing.acquire(blocking=False):
            module = load(spec)
            changes.follow(spec.name, module)
            return module
        step: dict[str, Any] = {"name": spec.name, "failed": True}
        report: dict[str, Any] = {}
        try:
            with changes.before_import() as step["changes"]:
                mishap.tell({"begins": True})
                began = process_time()
                with imports.observed() as report:
                    module = load(spec)
                step.update(failed=False, seconds=process_time() - began)
            return module
        finally:
            mishap.tell({"step": {**step, **report}})
            _importing.release()

    bootstrap._load_unlocked = load_and_tell
    changes.forget()
