"""Skips the time in which the agent only waits.

Every patched way of waiting comes to until(), which lists what the thread waits for, and for how long. When none of
that is at hand for any thread, one of them asks mishap, whose answer moves both clocks at once. A thread that is not
listed is at work, or waits in a way that is not known. mishap looks at those itself.
"""

from __future__ import annotations

import atexit
import gc
import os
from _thread import _count, allocate_lock, get_native_id
from os import close, pipe, read, write
from select import POLLIN, poll
from signal import ITIMER_REAL, getitimer, setitimer
from time import monotonic as _real

from . import traffic
from .clock import clock
from .control import Control

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

# The longest, in seconds, that real time passes before mishap is asked again. Several threads take turns.
_PATIENCE = 0.05
_LONGEST_NAP = 0.25
# mishap never takes this long over a question.
_LONGEST_ANSWER = 30
# The real time that a signal gets to take effect.
_SETTLING = 1.0
# So many times in a row, a question is put again at once if mishap says that something has changed.
_RETRIES = 4
# A longer timeout is left to Python, which may refuse it.
_LONGEST = 1e9
_NEVER = float("inf")


class Wait:
    """What a thread waits for. Looking at it takes nothing away, so any thread may."""

    def __init__(self, ready: Callable[[], object], subject: object = None) -> None:
        self.ready = ready
        self.subject = subject
        self.descriptors: Iterable[int] = ()
        self.due = _NEVER
        self._gate = allocate_lock()
        self._gate.acquire()

    def nap(self, seconds: float) -> None:
        self._gate.acquire(True, seconds)

    def wake(self) -> None:
        try:
            self._gate.release()
        except RuntimeError:
            return  # another thread has just woken it


def _poll(events: dict[int, int], seconds: float) -> list[tuple[int, int]]:
    poller = poll()  # one cannot be shared between threads
    for descriptor, mask in events.items():
        poller.register(descriptor, mask)
    return poller.poll(seconds * 1e3)


class DescriptorWait(Wait):
    """A wait for events, as poll names them, on file descriptors. Behind one of epoll's or kqueue's are others."""

    _bell: tuple[int, ...] = ()

    def __init__(self, events: dict[int, int], behind: Iterable[int] | None = None) -> None:
        super().__init__(lambda: _poll(events, 0))  # without self, so that the bell is closed when the wait ends
        self.descriptors = events if behind is None else behind
        self._events = events
        self._rung = False

    def nap(self, seconds: float) -> None:
        try:
            self._bell = self._bell or pipe()
        except OSError:  # no descriptor is left
            _poll(self._events, seconds)
            return
        if not self._rung and (self._bell[0], POLLIN) in _poll({**self._events, self._bell[0]: POLLIN}, seconds):
            read(self._bell[0], 4096)
        self._rung = False

    def wake(self) -> None:
        rung, self._rung = self._rung, True
        if self._bell and not rung:
            write(self._bell[1], b".")

    def __del__(self) -> None:  # only now can no other thread be about to write
        for descriptor in self._bell:
            close(descriptor)


_control: Control | None = None
_skips = True
_waits: dict[int, Wait] = {}  # by the kernel's id of the thread
_turn = allocate_lock()  # to ask
_asker = 0
_put_off: dict[int, list[Callable[[], object]]] = {}  # signal handlers, while their thread asks
_ran = True  # a thread has run since the last question
_skipping = False  # the last answer was a jump
_settled_at = 0.0


def install() -> None:
    os.register_at_fork(after_in_child=_forget_threads)
    atexit.register(_leave)  # after that, Python may stop a thread in the middle of its question


def attach(socket: str) -> None:
    """Time stays real if there is no socket, or mishap cannot be reached."""
    global _control
    _leave()
    clock.set(None)
    try:
        if socket:
            _control = Control(socket)
            clock.set(_control.greet())
            clock.discounts = _skips
    except (OSError, ValueError):
        _leave()


def stand_down() -> None:
    """Leaves all waits to Python from now on. The connection stays, so that mishap can say why time is real."""
    global _skips
    _skips = clock.discounts = False


def _leave() -> None:
    global _control
    control, _control = _control, None
    if control and not _asker:
        control.hang_up()


def _forget_threads() -> None:
    global _turn, _asker, _ran
    _turn, _asker, _ran = allocate_lock(), 0, True
    _waits.clear()
    clock.resume()
    if _control:
        _control.hang_up()  # that is the parent's


def takes(timeout: object) -> bool:
    """Reports whether a wait with this timeout belongs here. Python's own function deals with all others."""
    is_usual = timeout is None or (isinstance(timeout, (int, float)) and 0 < timeout < _LONGEST)
    return is_usual and _skips and _control is not None


def until(ready: Callable[[], object], timeout: float | None, subject: object = None) -> float | None:
    """Waits until ready() or the timeout, and returns what is left of that. See wake() for the subject."""
    return wait_for(Wait(ready, subject), timeout)


def wait_for(wait: Wait, timeout: float | None) -> float | None:
    global _ran
    if timeout is not None:
        wait.due = clock.now() + timeout
    thread = get_native_id()
    outer = _waits.get(thread)  # a finalizer may wait in the middle of a wait
    try:
        _waits[thread], _ran = wait, True
        stalls = 0
        while not wait.ready() and (left := wait.due - clock.now()) > 0:
            # A thread that is not listed is most likely at work, and will ask when it has done.
            answer = _ask(thread) if stalls or _skipping or len(_waits) > _count() else {}
            stalls = 0 if "skip" in answer else stalls + 1
            if stalls and not (answer.get("read") and stalls <= _RETRIES):
                wait.nap(min(left, stalls / 1e3 * (1 + stalls // 8), _PATIENCE * len(_waits), _LONGEST_NAP))
    finally:
        _stop_waiting(thread)
        if outer:
            _waits[thread] = outer
    return None if timeout is None else max(wait.due - clock.now(), 0)


def _stop_waiting(thread: int) -> Wait | None:
    global _ran
    wait = _waits.pop(thread, None)
    _ran = True
    # A question that is under way says that this thread waits. mishap soon sees what has woken it, and answers.
    if _asker not in (0, thread) and _control and _turn.acquire(True, _LONGEST_ANSWER):
        _turn.release()
    return wait


def wake(subject: object) -> None:
    """Has those that wait on a subject look again now. Otherwise they would after their nap."""
    for wait in _waits.copy().values():
        if wait.subject is subject:
            wait.wake()


def interrupt(handler: Callable[[], object]) -> None:
    """Runs a signal's handler. Its thread does not count as waiting meanwhile."""
    global _ran
    thread = get_native_id()
    if _asker == thread:
        _put_off.setdefault(thread, []).append(handler)
        return
    wait = _stop_waiting(thread)
    try:
        handler()
    finally:
        _ran = True
        if wait:
            _waits[thread] = wait


def settle() -> None:
    """Keeps time real while a signal is on its way."""
    global _settled_at
    _settled_at = _real() + _SETTLING


def _ask(thread: int) -> dict[str, Any]:
    global _asker, _skipping
    control = _control
    if not control or not _skips or _real() < _settled_at or not _turn.acquire(False):
        return {}
    collects = gc.isenabled()
    try:
        _asker = thread
        gc.disable()  # a finalizer might wait, with the clock stopped
        question = _question()
        answer = _put(control, question) if question else {}
        _skipping = "skip" in answer
    finally:
        if collects:
            gc.enable()
        _asker = 0
        _turn.release()
        while _put_off.get(thread):
            interrupt(_put_off[thread].pop(0))
    return answer


def _question() -> dict[str, Any] | None:
    """Returns nothing if a thread is about to run."""
    global _ran
    ran, _ran = _ran, False
    waits = _waits.copy()
    # The bytes are counted first: what arrives later than that, mishap sees to be on its way.
    question = traffic.describe(waits.values())
    now = clock.now()
    woken = [wait for wait in waits.values() if wait.due <= now or wait.ready()]
    for wait in woken:
        wait.wake()
    if woken or _ran:
        _ran = True
        return None
    left = min(min(wait.due for wait in waits.values()) - now, getitimer(ITIMER_REAL)[0] or _NEVER)
    return {**question, "next": left * 1e3 if left < _NEVER else None, "waiting": list(waits), "ran": ran}


def _put(control: Control, question: dict[str, Any]) -> dict[str, Any]:
    answer: dict[str, Any] | None = None
    try:
        clock.stop()
        answer = control.ask(question)
    except (OSError, ValueError):
        pass  # mishap has gone
    finally:
        if answer is None:
            control.hang_up()
            _leave()
            answer = {}
        clock.discounts = clock.discounts and not answer.get("shared")
        # The time that mishap took over a call is not the agent's. All other time is, or a thread that wakes
        # often would fall ever further behind mishap's clock.
        was_mishaps = answer.get("read") or answer.get("skip", _NEVER) < (question["next"] or _NEVER)
        clock.resume(answer.get("skip", 0) / 1e3, catch_up=not was_mishaps)
    if "skip" in answer:
        _advance_alarm(answer["skip"] / 1e3)
        now = clock.now()
        for wait in _waits.copy().values():
            if wait.due <= now + _LONGEST_NAP:  # its nap would end too late
                wait.wake()
    return answer


def _advance_alarm(skipped: float) -> None:
    """signal.alarm and setitimer run on the kernel's clock."""
    left, interval = getitimer(ITIMER_REAL)
    if left:
        setitimer(ITIMER_REAL, max(left - skipped, 1e-6), interval)
        if left - skipped < _PATIENCE:
            settle()
