"""Makes the time and datetime modules follow the agent's clock."""

from __future__ import annotations

import sys
import time

from . import waits
from .clock import clock
from .patching import after_import, before_import, patch, set_on_builtin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from .patching import Function

_DATES = {getattr(time, "CLOCK_REALTIME", None)}
_COUNTERS = {getattr(time, f"CLOCK_{name}", None) for name in ("MONOTONIC", "MONOTONIC_RAW", "BOOTTIME", "UPTIME_RAW")}

_real_functions = dict(vars(time))
_real_methods: list[tuple[type, str, object]] = []


def install() -> None:
    for name, read in {"time": _date, "monotonic": clock.now, "perf_counter": clock.now}.items():
        patch(time, name, lambda _, read=read: read())
        patch(time, f"{name}_ns", lambda _, read=read: int(read() * 1e9))
    patch(time, "clock_gettime", lambda real, which: _read(which) or real(which))
    patch(time, "clock_gettime_ns", lambda real, which: int(_read(which) * 1e9) or real(which))
    for name in ("gmtime", "localtime", "ctime"):
        patch(time, name, lambda real, seconds=None: real(_date() if seconds is None else seconds))
    patch(time, "asctime", lambda real, *when: real(*(when or [time.localtime()])))
    patch(time, "strftime", lambda real, layout, *when: real(layout, *(when or [time.localtime()])))
    patch(time, "sleep", _sleep)
    _rebind()
    after_import("_datetime", _patch_datetime)
    before_import("_time_machine", _step_aside)


def _date() -> float:
    return clock.epoch + clock.now()


def _read(which: int) -> float:
    return _date() if which in _DATES else clock.now() if which in _COUNTERS else 0


def _sleep(real: Function, seconds: float) -> None:
    if waits.takes(seconds) and seconds is not None:
        waits.until(lambda: False, seconds)
    else:
        real(seconds)


def _rebind() -> None:
    """Reaches the modules that have already said `from time import ...`."""
    patched = {id(real): vars(time)[name] for name, real in _real_functions.items() if vars(time)[name] is not real}
    for name, module in list(sys.modules.items()):
        if type(module) is type(sys) and not name.startswith(__package__):
            names = vars(module)
            names.update({key: patched[id(value)] for key, value in list(names.items()) if id(value) in patched})


def _patch_datetime(module: ModuleType) -> None:
    # Subclasses would not do: validators, serializers and database drivers go by the exact type.
    def now(cls: Any, tz: object = None) -> object:
        return cls.fromtimestamp(_date(), tz)

    def utcnow(cls: Any) -> object:
        return cls.fromtimestamp(_date(), module.timezone.utc).replace(tzinfo=None)

    def today(cls: Any) -> object:
        return cls.fromtimestamp(time.time())

    for owner, method in ((module.datetime, now), (module.datetime, utcnow), (module.date, today)):
        _real_methods.append((owner, method.__name__, vars(owner)[method.__name__]))
        set_on_builtin(owner, method.__name__, classmethod(method))


def _step_aside() -> None:
    """time-machine rewrites the C functions in place, so it must find them there. Time stays real."""
    waits.stand_down()
    clock.set(None)
    vars(time).update(_real_functions)
    for method in _real_methods:
        set_on_builtin(*method)
