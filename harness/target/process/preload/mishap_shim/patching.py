"""Ways to replace a function so that the agent cannot tell."""

from __future__ import annotations

import functools
import gc
import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

    Function = Callable[..., Any]


class _Builtin(functools.partial):  # type: ignore[type-arg]
    """Like a function written in C, it is copied and pickled by name, and never becomes a method."""

    __name__: str

    def __get__(self, instance: object, owner: object = None) -> _Builtin:
        return self

    def __reduce__(self) -> str:
        return self.__name__


def patch(owner: object, name: str, replacement: Function) -> None:
    """Replaces a module's function or a class's method. The replacement gets the real one as its first argument."""
    real = getattr(owner, name, None)
    if real is None:
        return  # not on this system, or not in this version

    def method(*args: Any, **options: Any) -> Any:
        return replacement(real, *args, **options)

    patched = method if isinstance(owner, type) else _Builtin(replacement, real)
    setattr(owner, name, functools.update_wrapper(patched, real))


def set_on_builtin(owner: type, name: str, value: object) -> None:
    gc.get_referents(vars(owner))[0][name] = value  # the dictionary behind the read-only view
    (getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache)()


def after_import(name: str, change: Callable[[ModuleType], None]) -> None:
    """Changes a module as soon as the agent has imported it."""
    if name in sys.modules:
        change(sys.modules[name])
        return
    _finder.changes.setdefault(name, []).append(change)


def before_import(name: str, prepare: Callable[[], None]) -> None:
    _finder.preparations[name] = prepare


class _Finder:
    def __init__(self) -> None:
        self.preparations: dict[str, Callable[[], None]] = {}
        self.changes: dict[str, list[Callable[[ModuleType], None]]] = {}
        self._finding: set[str] = set()  # another hook like this one may ask back

    def find_spec(self, name: str, path: Any = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name in self.preparations:
            self.preparations.pop(name)()
        if name not in self.changes or name in self._finding:
            return None
        self._finding.add(name)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self._finding.discard(name)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _Loader(spec.loader, self.changes[name])  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, real: Any, changes: list[Callable[[ModuleType], None]]) -> None:
        self._real, self._changes = real, changes

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._real
        self._real.exec_module(module)
        for change in self._changes:
            change(module)


_finder = _Finder()
sys.meta_path.insert(0, _finder)
