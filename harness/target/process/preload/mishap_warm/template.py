"""Imports the packages that mishap names, and then forks for each start."""

from __future__ import annotations

import _socket
import binascii
import importlib
import json
import os
import signal
import sys
from contextlib import suppress
from typing import Any

from . import ending, imports, news, sandbox

_MOST_FILES = 8


def serve(mishap: _socket.socket) -> None:
    """Returns only in a fork that is inside its run's sandbox."""
    try:
        while "unrewritten" not in (order := _read(mishap)):
            report = _import(order["import"], order["settings"]) if "import" in order else _try_fork()
            mishap.sendall(json.dumps(report).encode() + b"\n")
        for name in order["unrewritten"] or ():
            if name in sys.modules:  # pytest warns of a plugin that is already imported, unless it is marked
                sys.modules[name].__doc__ = (sys.modules[name].__doc__ or "") + "\nPYTEST_DONT_REWRITE"
        ending.freeze()
        with suppress(OSError):  # the call fails once the template's own supervisor has let go
            while True:
                os.kill(os.getpid(), signal.SIGCONT)
        mishap.sendall(b"{}\n")
        _enter_run(_await_fork(mishap))
    except BaseException:
        os._exit(1)  # the agent must not go on to run here


def _read(connection: _socket.socket) -> dict[str, Any]:
    line = b""
    while not line.endswith(b"\n"):
        line += connection.recv(1 << 16) or sys.exit()
    order: dict[str, Any] = json.loads(line)
    return order


def _receive_files(connection: _socket.socket) -> list[int]:
    _, rights, _, _ = connection.recvmsg(1, _socket.CMSG_SPACE(4 * _MOST_FILES))
    return list(memoryview(rights[0][2]).cast("i"))


def _import(name: str, settings: dict[str, str | None]) -> dict[str, Any]:
    """Has the agent's settings in force only for the import, since the agent will make them itself."""
    before = {variable: os.environ.get(variable) for variable in settings}
    _set(settings)
    with imports.observed() as report:
        try:
            importlib.import_module(name)
        except BaseException:
            report["failed"] = True
    report["overwrote"] = [variable for variable, value in settings.items() if os.environ.get(variable) != value]
    _set(before)
    sys.stdout.flush()
    sys.stderr.flush()
    return report


def _set(variables: dict[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _try_fork() -> dict[str, Any]:
    if child := os.fork():
        os.waitpid(child, 0)
        return {}
    os._exit(0)


def _await_fork(mishap: _socket.socket) -> _socket.socket:
    """Forks twice for each start: a keeper, and below it the agent. Returns the agent's line to mishap."""
    while True:
        keepers, agents = _receive_files(mishap)
        if os.fork() == 0:
            break
        os.close(keepers)
        os.close(agents)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
    mishap.close()
    sandbox.adopt_orphans()
    sandbox.die_with_parent()
    if agent := os.fork():
        os.close(agents)
        _keep(agent, keepers)
    os.close(keepers)
    return _socket.socket(fileno=agents)


def _keep(agent: int, mishap: int) -> None:
    """Reports the agent's exit, and then that of the last process that it started."""
    os.write(mishap, b"%d %d\n" % (os.getpid(), agent))
    with suppress(ChildProcessError):
        while True:
            pid, status = os.wait()
            if pid == agent:
                os.write(mishap, b"%d\n" % os.waitstatus_to_exitcode(status))
    os.write(mishap, b"0\n")
    os.read(mishap, 1)
    os._exit(0)


def _enter_run(mishap: _socket.socket) -> None:
    files = _receive_files(mishap)
    order = _read(mishap)
    os.setpgid(0, 0)
    os.dup2(files[0], 1)
    os.dup2(files[1], 2)
    sandbox.enter(order["sandbox"], files, mishap)
    for file in files:
        os.close(file)
    _read(mishap)  # mishap has checked the sandbox
    mishap.close()

    tempfile: Any = sys.modules.get("tempfile")
    if tempfile and tempfile.tempdir == os.environ.get("TMPDIR"):
        tempfile.tempdir = None
    for entry in map(_text, order["environment"] or ()):
        name, is_set, value = entry.partition("=")
        _set({name: value if is_set else None})
    if order["watched"]:
        news.Line().tell_settings(order["watched"].__contains__)
    for made in order["made"] or ():
        _make(**made)
    arguments = list(map(_text, order["arguments"] or ()))
    sys.orig_argv[len(sys.orig_argv) - len(sys.argv) + 1 :] = arguments
    sys.argv[1:] = arguments
    for number in order["ignored"] or ():
        signal.signal(number, signal.SIG_IGN)
    if "numpy.random" in sys.modules:  # Python's own generator is seeded anew by a fork
        sys.modules["numpy.random"].seed()


def _make(path: str, mode: int, data: str | None) -> None:
    """Leaves the run a file or a folder, as an import would have."""
    with suppress(FileExistsError):
        if data is None:
            os.mkdir(path, mode)
        else:
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
                file.write(binascii.a2b_base64(data))


def _text(digits: str) -> str:
    return os.fsdecode(bytes.fromhex(digits))
