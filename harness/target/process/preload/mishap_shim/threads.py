"""Waits between threads. Conditions, events, semaphores, queues, futures and pools are all built on these."""

from __future__ import annotations

import _queue
import _thread
import threading

from . import waits
from .patching import after_import, patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .patching import Function


def install() -> None:
    vars(threading).update(Lock=Lock, _allocate_lock=Lock, _CRLock=RLock)
    patch(threading.Thread, "join", _join)
    patch(threading.Thread, "_bootstrap_inner", _run)
    after_import("queue", lambda queue: setattr(queue, "SimpleQueue", SimpleQueue))
    # These turn threads into greenlets. A wait here would stop them all.
    for name in ("gevent.threading", "eventlet.green.threading"):
        after_import(name, lambda _: waits.stand_down())


class Lock:
    __slots__ = ("__weakref__", "_awaited", "_real")
    _make: Any = staticmethod(_thread.allocate_lock)

    def __init__(self) -> None:
        self._real = self._make()
        self._awaited = False

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        left = None if timeout == -1 else timeout
        if not blocking or not waits.takes(left):
            return bool(self._real.acquire(blocking, timeout))
        while not self._real.acquire(False):
            if left == 0:
                return False
            self._awaited = True
            left = waits.until(self._is_free, left, self)
        return True

    def release(self) -> None:
        self._real.release()
        if self._awaited:
            waits.wake(self)

    def _is_free(self) -> bool:
        return not self._real.locked()

    def __enter__(self) -> bool:
        return bool(self._real.acquire(False)) or self.acquire()

    def __exit__(self, *error: object) -> None:
        self.release()

    # In all else it passes for the real one, which cannot be subclassed.
    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def __repr__(self) -> str:
        return repr(self._real)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._real.__reduce_ex__(protocol)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._real)


class RLock(Lock):
    __slots__ = ()
    _make = _thread.RLock

    def _is_free(self) -> bool:
        return repr(self._real).startswith("<unlocked")  # it has locked() only since Python 3.14

    def _release_save(self) -> object:
        state = self._real._release_save()
        if self._awaited:
            waits.wake(self)
        return state


class SimpleQueue(_queue.SimpleQueue):  # type: ignore[type-arg]
    def put(self, item: object, block: bool = True, timeout: float | None = None) -> None:
        super().put(item)
        waits.wake(self)

    def put_nowait(self, item: object) -> None:
        self.put(item)

    def get(self, block: bool = True, timeout: float | None = None) -> Any:
        while block and waits.takes(timeout):
            try:
                return super().get(False)
            except _queue.Empty:
                pass
            timeout = waits.until(self.qsize, timeout, self)
        return super().get(block, timeout)


_ENDED = "_mishap_ended"


def _run(real: Function, thread: threading.Thread) -> None:
    try:
        real(thread)
    finally:
        vars(thread)[_ENDED] = True
        waits.wake(thread)


def _join(real: Function, thread: threading.Thread, timeout: float | None = None) -> None:
    is_plain = not isinstance(thread, (threading._MainThread, threading._DummyThread))  # type: ignore[attr-defined]
    if is_plain and waits.takes(timeout) and thread.is_alive() and thread is not threading.current_thread():
        waits.until(lambda: _ENDED in vars(thread), timeout, thread)
        timeout = None if _ENDED in vars(thread) else 0
    real(thread, timeout)
