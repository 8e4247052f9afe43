"""The waits of multiprocessing's pipes and locks, on which its queues and process pools are built."""

from __future__ import annotations

from select import POLLIN

from . import waits
from .patching import after_import, patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from .patching import Function


def install() -> None:
    after_import("multiprocessing.connection", lambda module: patch(module.Connection, "_recv_bytes", _receive))
    after_import("multiprocessing.synchronize", _patch_locks)


def _receive(real: Function, connection: Any, *args: Any) -> Any:
    if waits.takes(None):
        waits.wait_for(waits.DescriptorWait({connection.fileno(): POLLIN}), None)
    return real(connection, *args)


def _patch_locks(module: ModuleType) -> None:
    patch(module.SemLock, "_make_methods", _make_methods)
    patch(module.SemLock, "__enter__", lambda _, lock: lock.acquire())


def _make_methods(real: Function, lock: Any) -> None:
    real(lock)
    native = lock._semlock

    def acquire(block: bool = True, timeout: float | None = None) -> bool:
        while block and waits.takes(timeout):
            if native.acquire(False):
                return True
            timeout = waits.until(lambda: not native._is_zero(), timeout)
        return bool(native.acquire(block, timeout))

    lock.acquire = acquire
