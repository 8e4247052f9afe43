"""The item that stands for a marked test: it runs the mishap program, and reports that program's verdict."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn

import pytest

from . import program

RECORD_OPTION, REPLAY_OPTION = "--mishap-record", "--mishap-replay"
# The agent's pytest exits with this if a mark has skipped its test.
SKIPPED_BY_MARK = 77
_HELD, _VIOLATED, _INCONCLUSIVE = 0, 1, 3

# What keeps a plugin that addopts may have turned on out of the agent's way.
_PLUGINS_OFF = {"numprocesses": "-n0", "no_cov": "--no-cov", "reruns": "--reruns=0"}


class Gate(pytest.Item):
    def __init__(self, *, test: pytest.Item, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._test = test
        self.own_markers = test.own_markers
        self.keywords.update(test.keywords)
        self.obj = getattr(test, "obj", None)  # where skipif finds the names in its condition
        self.is_undecided = True
        module, name = self._from_root(self.path.with_suffix("")), _file_name(name_in_module(test))
        self._tape = tapes_of(module) / f"{name}.tape"
        # A folder for each test, as xdist runs several at once.
        self._out = Path("mishap-out", "pytest", *(part for part in module.parts if part != ".."), name)

    @classmethod
    def replacing(cls, test: pytest.Item) -> Gate:
        assert test.parent
        return cls.from_parent(test.parent, name=test.name, nodeid=test.nodeid, test=test)

    def reportinfo(self) -> tuple[os.PathLike[str] | str, int | None, str]:
        return self._test.reportinfo()

    def iter_markers_with_node(self, name: str | None = None) -> Iterator[tuple[Any, pytest.Mark]]:
        """Leaves skipping to the agent's pytest if that is offline. Only that has the API key's placeholder."""
        is_skip = name in ("skip", "skipif")
        return iter(()) if is_skip and self._is_offline() else super().iter_markers_with_node(name)

    def has_made(self, tape: Path) -> bool:
        return self.config.rootpath / self._out in tape.parents

    def runtest(self) -> None:
        scenarios, via, wall = self._settings()
        if played := tape_to_replay(self.config):
            code, output = self._mishap("replay", str(played), f"--out={self._out / 'replay'}", *via, *wall)
        else:
            self._provide(self._tape, via)
            code, output = self._mishap("run", f"--tape={self._tape}", f"--out={self._out}", *via, *wall, *scenarios)
        self.is_undecided = code not in (_HELD, _VIOLATED)
        if code == _INCONCLUSIVE and not played and (reason := self._skipped_offline()):
            pytest.skip(reason)
        if code != _HELD:
            _fail(self._in_terms_of_pytest(output))
        print(output)

    def _is_offline(self) -> bool:
        return _record_mode(self.config) != "rewrite" and (self.config.rootpath / self._tape).exists()

    def _skipped_offline(self) -> str | None:
        """Returns the reason, if a mark has skipped the test in the run with no fault."""
        baseline = self.config.rootpath / self._out / "baseline.tape"
        lines = baseline.read_text(encoding="utf-8").splitlines() if baseline.exists() else []
        if not any(json.loads(line).get("exit", {}).get("code") == SKIPPED_BY_MARK for line in lines):
            return None
        marks = [mark for _, mark in super().iter_markers_with_node() if mark.name in ("skip", "skipif")]
        return "; ".join(str(mark.kwargs.get("reason") or mark) for mark in marks) or "skipped"

    def _in_terms_of_pytest(self, output: str) -> str:
        """Has pytest play each finding again, in place of a line with the agent's command."""

        def line(found: re.Match[str]) -> str:
            tape = self.config.rootpath / shlex.split(found[2])[0]
            module, played = (os.path.relpath(path, self.config.invocation_params.dir) for path in (self.path, tape))
            return found[1] + shlex.join(["pytest", module, f"{REPLAY_OPTION}={played}"])

        return re.sub(r"(?m)^( *).*? replay (.*--mishap-agent=.*)$", line, output)

    def _provide(self, tape: Path, via: list[str]) -> None:
        """Records the test if the user asked for that. A test that has no tape fails."""
        mode, exists = _record_mode(self.config), (self.config.rootpath / tape).exists()
        if mode == "none" and not exists:
            _fail(f"There is no recording at {tape}. To make one, with real calls: pytest {RECORD_OPTION}=once")
        if mode == "rewrite" or not exists:
            (self.config.rootpath / tape).parent.mkdir(parents=True, exist_ok=True)
            code, output = self._mishap("record", "--tape-only", f"--output={tape}", *via)
            if code != 0:
                _fail(output)
            print(output.partition("\nNext, offline:")[0])  # the gate does that itself

    def _settings(self) -> tuple[list[str], list[str], list[str]]:
        """The marks' scenarios, and the flags for their via and wall. A test's own go before its module's."""
        scenarios: tuple[object, ...] = ()
        named: dict[str, Any] = {}
        for mark in self.iter_markers("mishap"):
            scenarios, named = scenarios or mark.args, {**mark.kwargs, **named}
        via, wall = named.pop("via", []), named.pop("wall", None)
        if named:
            _fail(f"The mishap mark takes via and wall, and not {', '.join(named)}. Other settings go in mishap.yaml.")
        if not all(isinstance(scenario, str) and not scenario.startswith("-") for scenario in scenarios):
            _fail(f'The mishap mark takes scenarios as in mishap("S012", "S065"), and not {scenarios}.')
        variables = via if isinstance(via, (list, tuple)) else [via]
        return (
            [str(scenario) for scenario in scenarios],
            [f"--via={variable}" for variable in variables],
            [] if wall is None else [f"--wall={wall}"],
        )

    def _agent(self) -> list[str]:
        """The command that runs this test alone, under the settings that decide what is collected."""
        option = self.config.option
        flags = [flag for setting, flag in _PLUGINS_OFF.items() if hasattr(option, setting)]
        if option.inifilename and self.config.inipath:
            flags += ["-c", str(self._from_root(self.config.inipath))]
        flags += [f"-o{setting}" for setting in option.override_ini or []]
        flags += [f"-p{plugin}" for plugin in option.plugins if plugin != "no:terminal"]
        if option.importmode != "prepend":
            flags.append(f"--import-mode={option.importmode}")
        test = [f"--mishap-agent={name_in_module(self._test)}", str(self._from_root(self.path))]
        return [sys.executable, "-m", "pytest", "-qs", *flags, *test]

    def _mishap(self, *args: str) -> tuple[int, str]:
        """Returns the exit code, and what the user should read."""
        of_this_pytest = ("PYTEST_CURRENT_TEST", "PYTEST_XDIST_")
        with subprocess.Popen(
            [str(program()), *args, "--", *self._agent()],
            cwd=self.config.rootpath,
            env={name: value for name, value in os.environ.items() if not name.startswith(of_this_pytest)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        ) as process:
            try:
                result, log = process.communicate()
            except BaseException:  # Ctrl-C or a timeout: mishap stops its agents, and keeps what it has
                process.terminate()
                process.communicate()
                raise
        if args[0] != "record" and result:
            sys.stderr.write(log)
            return process.returncode, result
        return process.returncode, result + log

    def _from_root(self, path: Path) -> Path:
        return Path(os.path.relpath(path, self.config.rootpath))


def tapes_of(module: Path) -> Path:
    return module.parent / "tapes" / module.name


def tape_to_replay(config: pytest.Config) -> Path | None:
    given = config.getoption(REPLAY_OPTION)
    return Path(os.path.abspath(config.invocation_params.dir / given)) if given else None


def name_in_module(test: pytest.Item) -> str:
    """Such as TestShop.test_refund[A100]."""
    return ".".join(node.name for node in test.listchain() if isinstance(node, (pytest.Class, pytest.Item)))


def _file_name(test: str) -> str:
    """A name that no other test's file has, even where the file system ignores case."""
    function, bracket, parameters = test.partition("[")
    name = (function + bracket + re.sub(r"[^a-z0-9_.\]-]", "-", parameters.lower()))[:80]
    return name if name == test else f"{name}-{hashlib.sha256(test.encode()).hexdigest()[:8]}"


def _record_mode(config: pytest.Config) -> str:
    """In CI only the command line counts, so that a mode in addopts records nothing there."""
    in_ci = os.environ.get("CI", "").lower() not in ("", "0", "false") or "BUILD_NUMBER" in os.environ
    was_typed = any(str(arg).startswith(RECORD_OPTION) for arg in config.invocation_params.args)
    return "none" if in_ci and not was_typed else str(config.getoption(RECORD_OPTION))


def _fail(message: str) -> NoReturn:
    pytest.fail(message, pytrace=False)
