"""Gives uvloop's users asyncio's own loop. uvloop waits, connects and starts processes where the shim cannot see."""

from __future__ import annotations

import sys

from .patching import after_import

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def install() -> None:
    after_import("uvloop", _replace)


def _replace(uvloop: Any) -> None:
    import asyncio

    uvloop.Loop = asyncio.SelectorEventLoop  # all its ways to make a loop come to this name
    if sys.version_info < (3, 14):  # until then, asyncio's loop needs its policy to watch children
        _ = uvloop.EventLoopPolicy  # it is defined at the first look
        uvloop.EventLoopPolicy = asyncio.DefaultEventLoopPolicy
        uvloop.install = lambda: asyncio.set_event_loop_policy(None)
