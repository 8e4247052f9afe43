"""What mishap puts into a Python agent: a witness of crashes, the capture of calls, and skipped time.

It starts in two steps, so that a process can be patched once and then forked for each run.
"""

from __future__ import annotations

import atexit
import os
import sys

from . import crash, loops, mcp, settings, trust

_skips = False


def install() -> None:
    """Patches Python, once, before the agent imports anything. The patches do nothing until attach()."""
    global _skips
    if _is_launcher():
        return
    atexit.register(crash.witness)
    loops.install()
    mcp.install()
    trust.install()
    run = settings.read()
    if run.redirect:
        from . import redirect

        redirect.install()
    _skips = run.skip and sys.implementation.name == "cpython"
    if _skips:
        from . import clocks, descriptors, pools, signals, sockets, threads, ticks, waits

        for module in (waits, clocks, descriptors, sockets, signals, threads, pools, ticks):
            module.install()


def attach() -> None:
    """Joins the run that the environment names, if it names one, and forgets any earlier run."""
    if _is_launcher():
        return
    run = settings.run = settings.read()
    crash.attach()
    if _skips:
        from . import waits

        waits.attach(run.socket if run.skip else "")


def _is_launcher() -> bool:
    """Reports whether this process only starts the agent, as Poetry does."""
    return os.path.basename(sys.argv[0]) in settings.read().launchers
