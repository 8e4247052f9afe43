"""Waits on file descriptors: select, poll and selectors, and so asyncio and anyio."""

from __future__ import annotations

import select
import selectors  # before select is patched, so that it keeps the real functions
from select import POLLIN, POLLOUT, POLLPRI

from . import waits
from .patching import patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .patching import Function


def install() -> None:
    for name in ("SelectSelector", "PollSelector", "EpollSelector", "KqueueSelector"):
        patch(getattr(selectors, name, None), "select", _select_keys)
    patch(select, "select", _select)
    patch(select, "poll", lambda real: _Poll(real()))


def _number(file: Any) -> int:
    return file if isinstance(file, int) else int(file.fileno())


def _select_keys(real: Function, selector: Any, timeout: float | None = None) -> Any:
    if not waits.takes(timeout):
        return real(selector, timeout)
    if ready := real(selector, 0):
        return ready
    keys = selector.get_map()
    if hasattr(selector, "fileno"):
        wait = waits.DescriptorWait({selector.fileno(): POLLIN}, behind=keys)
    else:
        masks = {selectors.EVENT_READ: POLLIN, selectors.EVENT_WRITE: POLLOUT}
        wait = waits.DescriptorWait({key.fd: masks.get(key.events, POLLIN | POLLOUT) for key in keys.values()})
    return real(selector, waits.wait_for(wait, timeout))


def _select(real: Function, read: Any, write: Any, error: Any, timeout: Any = None) -> Any:
    if not waits.takes(timeout):
        return real(read, write, error, timeout)
    lists = list(read), list(write), list(error)
    if any(ready := real(*lists, 0)):
        return ready
    events: dict[int, int] = {}
    for files, mask in zip(lists, (POLLIN, POLLOUT, POLLPRI)):
        for descriptor in map(_number, files):
            events[descriptor] = events.get(descriptor, 0) | mask
    return real(*lists, waits.wait_for(waits.DescriptorWait(events), timeout))


class _Poll:
    def __init__(self, real: Any) -> None:
        self._real = real
        self._events: dict[int, int] = {}

    def register(self, file: Any, mask: int = POLLIN | POLLPRI | POLLOUT) -> None:
        self._real.register(file, mask)
        self._events[_number(file)] = mask

    def modify(self, file: Any, mask: int) -> None:
        self._real.modify(file, mask)
        self._events[_number(file)] = mask

    def unregister(self, file: Any) -> None:
        self._real.unregister(file)
        del self._events[_number(file)]

    def poll(self, milliseconds: Any = None) -> Any:
        if isinstance(milliseconds, (int, float)) and milliseconds < 0:
            milliseconds = None
        if not waits.takes(milliseconds):
            return self._real.poll(milliseconds)
        left = waits.wait_for(waits.DescriptorWait(dict(self._events)), milliseconds and milliseconds / 1e3)
        return self._real.poll(left and left * 1e3)
