"""Slows uvicorn's look at its own exit flag. At ten a second, a skipped half hour would take 18,000 jumps."""

from __future__ import annotations

from .patching import after_import, patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from .patching import Function

# Most runs are over after this many ticks, and never get a rest.
_USUAL_TICKS = 100
_REST = 10.0
_RESTING = "_mishap_resting"


def install() -> None:
    after_import("uvicorn.server", _patch_server)


def _patch_server(module: ModuleType) -> None:
    patch(module.Server, "on_tick", _tick)
    patch(module.Server, "__setattr__", _set)


async def _tick(real: Function, server: Any, counter: int) -> Any:
    import asyncio

    config = server.config
    if counter <= _USUAL_TICKS or config.limit_max_requests is not None:
        return await real(server, counter)
    woken = vars(server)[_RESTING] = asyncio.get_running_loop().create_future()
    if not server.should_exit:
        # Under gunicorn, a tick is also the worker's heartbeat.
        await asyncio.wait([woken], timeout=min(_REST, config.timeout_notify / 4) if config.callback_notify else _REST)
    return await real(server, 0)  # as at each tenth tick, it renews the Date header


def _set(real: Function, server: Any, name: str, value: object) -> None:
    real(server, name, value)
    if name == "should_exit" and (woken := vars(server).pop(_RESTING, None)) and not woken.get_loop().is_closed():
        woken.get_loop().call_soon_threadsafe(woken.set_result, None)
