"""Has mishap record and judge each test that is marked `mishap`.

Such a test never runs in the pytest that the user started, nor do its fixtures. A Gate takes its place. The gate has
mishap start a second pytest as the agent, once for each run, and that one runs the test and no other.
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Generator
from typing import Any

import pytest

from .gate import RECORD_OPTION, REPLAY_OPTION, SKIPPED_BY_MARK, Gate, name_in_module, tape_to_replay, tapes_of

_UNJUDGED = "mishap_unjudged"
_skipped_by_mark = pytest.StashKey[bool]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mishap")
    group.addoption(
        RECORD_OPTION,
        choices=("none", "once", "rewrite"),
        default="none",
        help="which marked tests to record, with real calls: none (default), once for those with no tape, "
        "or rewrite for all",
    )
    group.addoption("--mishap-off", action="store_true", help="run marked tests as ordinary ones, with real calls")
    group.addoption(REPLAY_OPTION, metavar="TAPE", help="play one finding's run again, and no other test")
    group.addoption("--mishap-agent", help=argparse.SUPPRESS)  # a gate's way to have one test run


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "mishap(*scenarios, via=(), wall=None): judge this test under faults, from its recording"
    )
    if config.getoption("mishap_agent"):
        config.option.runxfail = True  # an expected failure exits 0, which would be a claim of success


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> Generator[None, None, None]:
    collected = list(items)
    yield
    if chosen := config.getoption("mishap_agent"):
        # From all that was collected, since -m or -k in addopts may have left it out.
        items[:] = [item for item in collected if item.path == _module(config) and name_in_module(item) == chosen]
    elif not config.getoption("mishap_off") and "MISHAP_URL" not in os.environ:  # else mishap runs this pytest already
        items[:] = [Gate.replacing(item) if item.get_closest_marker("mishap") else item for item in items]
        if tape := tape_to_replay(config):
            items[:] = [item for item in items if isinstance(item, Gate) and item.has_made(tape)]
            if not items:
                raise pytest.UsageError(f"{REPLAY_OPTION}: {tape} is not among the results of any selected test")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.skipped and item.config.getoption("mishap_agent"):
        report.outcome = "failed"  # a skip would exit 0 too
        item.config.stash[_skipped_by_mark] = report.when == "setup" and _may_skip(item)
        report.longrepr = f"the test was skipped: {report.longrepr}"
    elif isinstance(item, Gate) and item.is_undecided and hasattr(report, "wasxfail"):
        report.outcome = "failed"  # xfail expects a finding, and is no excuse for the lack of a verdict
        del report.wasxfail
    elif isinstance(item, Gate) and report.skipped and not hasattr(report, "wasxfail"):
        vars(report)[_UNJUDGED] = True  # xdist carries it along
    return report


def pytest_sessionfinish(session: pytest.Session) -> None:
    if session.config.stash.get(_skipped_by_mark, False):
        session.exitstatus = SKIPPED_BY_MARK


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    """A test that is skipped would leave CI green, with nothing judged. So would a module that skips itself."""
    for report in terminalreporter.stats.get("skipped", ()):
        tapes = tapes_of((config.rootpath / report.fspath).with_suffix(""))
        if hasattr(report, _UNJUDGED) or (report.when == "collect" and tapes.is_dir()):
            terminalreporter.write_line(f"mishap: {report.nodeid} was skipped, and not judged.", yellow=True)


def _may_skip(item: pytest.Item) -> bool:
    return any(mark.name in ("skip", "skipif") for mark in item.iter_markers())


def _module(config: pytest.Config) -> os.PathLike[str]:
    """The file that a gate names last on the agent's command line."""
    return config.invocation_params.dir / config.invocation_params.args[-1]
