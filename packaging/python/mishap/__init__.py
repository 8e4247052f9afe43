"""Chaos testing and replay for LLM agents. This package carries the mishap program and its plugin for pytest."""

from importlib.metadata import files
from pathlib import Path


def program() -> Path:
    """The program that was installed with this package, which need not be on the PATH."""
    for file in files("mishap") or []:
        if file.name == "mishap":
            return Path(str(file.locate())).resolve()
    raise FileNotFoundError("the mishap package has lost its program; install its wheel again")
