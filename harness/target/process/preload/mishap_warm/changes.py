"""Finds what the agent changes between two imports. A template makes its imports before any such change."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import os
import sys
from _thread import get_ident
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import CodeType, FrameType, FunctionType, GetSetDescriptorType, ModuleType
from typing import Any

from .imports import namespace

_ABSENT = object()
_PLAIN = (type(None), bool, int, float, str, bytes)
_COLLECTIONS = (list, set, tuple, frozenset)
# Importing itself changes these modules.
_MACHINERY = ("sys", "_frozen_importlib", "_frozen_importlib_external")
# A larger collection is a table or a cache, and no setting.
_MOST_ITEMS = 200
# How far below a module a setting may lie, as in package.config.retries.limit.
_DEPTH = 2


class _Holder:
    """A module, or a class, object or collection that lies in one."""

    __slots__ = ("before", "live", "module", "name")

    def __init__(self, module: str, name: str, live: Any) -> None:
        self.module, self.name, self.live, self.before = module, name, live, live.copy()

    def has_changed(self) -> bool:
        try:
            return bool(self.live != self.before)
        except Exception:  # a new value cannot be compared
            return True

    def differences(self) -> Iterator[tuple[str, Any, Any]]:
        """Yields each name that has another value, with the old one and the new."""
        now = self.live.copy()
        if not isinstance(now, dict):
            yield self.name, self.before, now
            return
        for key in {**self.before, **now}:
            old, new = self.before.get(key, _ABSENT), now.get(key, _ABSENT)
            if type(key) is str and key.isidentifier() and not key.startswith("__") and old is not new:
                yield key, old, new


class Changes:
    def __init__(self) -> None:
        self._modules: dict[str, object] = {}
        self._holders: dict[int, _Holder] = {}
        self._finders = list(sys.meta_path)
        self._inherited = _inherited()
        self._first_handlers, self._main_thread = _handlers(), get_ident()
        # What has been set so far, by the name under which code would use it.
        self._settings: dict[str, list[dict[str, str]]] = {}

    def follow(self, name: str, module: object) -> None:
        self._modules[name] = module
        names = namespace(module)
        self._holders[id(names)] = _Holder(name, "", names)
        self._follow_within(name, names, _DEPTH)

    def _follow_within(self, module: str, names: dict[Any, Any], depth: int) -> None:
        for key, value in names.copy().items():
            is_new = type(key) is str and not key.startswith("__") and id(value) not in self._holders
            if is_new and (live := _contents(value)) is not None:
                self._holders[id(value)] = _Holder(module, key, live)
                if depth > 1 and type(live) is dict:
                    self._follow_within(module, live, depth - 1)

    def forget(self) -> None:
        """Takes things as they now stand for the work of imports."""
        for holder in filter(_Holder.has_changed, list(self._holders.values())):
            holder.before = holder.live.copy()
        for name, module in sys.modules.copy().items():
            if self._modules.get(name) is not module:
                self.follow(name, module)
        self._finders, self._inherited = list(sys.meta_path), _inherited()

    @contextmanager
    def before_import(self) -> Iterator[list[dict[str, str]]]:
        """Fills in the changes that the import within may depend on, which are warm.change in Go."""
        found, handlers = self._patches(), _handlers()
        codes: dict[int, CodeType] = {}

        def note(frame: FrameType, _event: str, _argument: object) -> None:
            codes[id(frame.f_code)] = frame.f_code

        profiler = sys.getprofile()
        if self._settings and not profiler:
            sys.setprofile(note)
        try:
            yield found
        finally:
            if sys.getprofile() is note:
                sys.setprofile(None)
            used = self._settings.keys() if profiler else self._settings.keys() & _names_in(codes)
            found += [change for name in sorted(used) for change in self._settings[name]]
            # In a cold start an import's handler replaces the agent's, and in a fork it is the other way round.
            for number, handler in _handlers().items():
                if handler != handlers[number] != self._first_handlers[number] and get_ident() == self._main_thread:
                    found.append({"name": f"the handler of signal {number}"})
            self.forget()

    def _patches(self) -> list[dict[str, str]]:
        """Returns the changes that any import may depend on, and keeps those that only code which names them can."""
        hooks = [type(finder).__module__ + "'s import hook" for finder in sys.meta_path if finder not in self._finders]
        state = [name for name, value in _inherited().items() if value != self._inherited[name]]
        swapped = [name for name, old in self._modules.copy().items() if sys.modules.get(name, old) is not old]
        found = [{"name": name} for name in hooks + state + swapped]
        for holder in filter(_Holder.has_changed, list(self._holders.values())):
            for key, old, new in holder.differences():
                path = dict.fromkeys(filter(None, (holder.module, holder.name, key)))
                change = {"module": holder.module, "name": ".".join(path)}
                if callable(old) and not holder.name:
                    found.append(change)
                elif holder.module not in _MACHINERY and (type(old) is FunctionType or _is_plain(new)):
                    self._settings.setdefault(key, []).append(change)
        return found


def _contents(value: Any) -> Any:
    """Returns what holds a value's settings, without running any code of its own."""
    kind = type(value)
    if kind in (dict, list, set):
        return value if len(value) <= _MOST_ITEMS else None
    if issubclass(kind, type):
        return type.__dict__["__dict__"].__get__(value)
    if kind in _PLAIN or kind is FunctionType or issubclass(kind, ModuleType):
        return None
    if vars(kind).get("__module__") == "logging" and kind.__name__ != "RootLogger":
        return None  # a server sets its loggers up before it imports the agent
    access = next((vars(base)["__dict__"] for base in kind.__mro__ if "__dict__" in vars(base)), None)
    if type(access) is GetSetDescriptorType:  # a lazy proxy has a property in its place
        with suppress(Exception):
            return names if type(names := access.__get__(value)) is dict and names else None
    return None


def _is_plain(value: object) -> bool:
    """Reports whether a value can be a setting, unlike a client or a cache that a package makes at first use."""
    items: Any = value.values() if type(value) is dict else value if type(value) in _COLLECTIONS else [value]
    return all(issubclass(type(item), _PLAIN) for item in items)


def _names_in(codes: dict[int, CodeType]) -> set[str]:
    machinery = (os.path.dirname(os.path.dirname(__file__)), "<frozen importlib")
    theirs = [code for code in codes.values() if not code.co_filename.startswith(machinery)]
    return {name for code in theirs for name in (*code.co_names, *code.co_consts) if type(name) is str}


def _inherited() -> dict[str, object]:
    """What the process keeps outside Python's objects, and hands to the files and sockets that an import makes."""
    return {
        "the working folder": os.readlink("/proc/self/cwd"),
        "the default timeout of sockets": _socket.getdefaulttimeout(),
    }


def _handlers() -> dict[int, object]:
    return {number: _signal.getsignal(number) for number in range(1, 32)}
