"""The agent's clock: real time, plus what was skipped, less what a busy machine took."""

from __future__ import annotations

from os import O_RDONLY, close, listdir, read
from os import open as open_file
from time import monotonic as _real
from time import time as _real_date

# How often, in seconds, the kernel is asked about starvation.
_AUDIT = 0.05
# The clock keeps this share of its pace on any machine, so that a loop that watches it ends.
_FLOOR = 0.05
# No two readings are the same.
_TICK = 1e-6
_NEVER = float("inf")


def _starved() -> dict[str, float]:
    """Seconds that each of this process's threads has waited for a core. Only Linux says."""
    lost = {}
    for thread in listdir("/proc/self/task"):
        file = open_file(f"/proc/self/task/{thread}/schedstat", O_RDONLY)
        try:
            lost[thread] = int(read(file, 128).split()[1]) / 1e9
        finally:
            close(file)
    return lost


class Clock:
    """It takes no lock, since signal handlers and finalizers read it too."""

    def __init__(self) -> None:
        self.set(None)

    def set(self, date: float | None) -> None:
        """Starts at mishap's date, or with None as the machine's own clock."""
        self.epoch = _real_date() - _real()  # the date minus a reading
        self._shift = 0.0 if date is None else date - _real_date()  # a reading minus real time
        self._last = 0.0
        self._stopped_at: float | None = None
        # Whether time that is not the agent's is taken off. Processes that share a clock cannot each do that.
        self.discounts = date is not None
        self._lost: dict[str, float] = {}
        self._audited = _real() - _AUDIT

    def now(self) -> float:
        """Seconds, on the same scale as the real monotonic clock."""
        if self.discounts and self._stopped_at is None and _real() - self._audited > _AUDIT:
            self._audit()
        reading = (self._stopped_at or _real()) + self._shift
        self._last = reading = reading if reading > self._last + _TICK else self._last + _TICK
        return reading

    def _audit(self) -> None:
        since, self._audited = self._audited, _NEVER  # one thread at a time
        try:
            lost = _starved()
            worst = max(total - self._lost.get(thread, 0) for thread, total in lost.items()) if self._lost else 0
            self._shift -= min(max(worst, 0), (_real() - since) * (1 - _FLOOR))
            self._lost = lost
        except (OSError, ValueError, IndexError):
            pass  # no such file here, or a thread has just ended
        finally:
            self._audited = _real()

    def stop(self) -> None:
        if self.discounts:
            self._stopped_at = _real()

    def resume(self, skipped: float = 0, *, catch_up: bool = True) -> None:
        if self.discounts and self._stopped_at is not None and not catch_up:
            stood = _real() - self._stopped_at
            self._audited += stood
            skipped -= stood
        self._shift, self._stopped_at = self._shift + skipped, None


clock = Clock()
