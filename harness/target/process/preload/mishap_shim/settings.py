"""What mishap says about this start, in MISHAP_SHIM."""

from __future__ import annotations

import json
import os


class Settings:
    def __init__(self, text: str) -> None:
        given = json.loads(text)
        self.socket: str = given.get("socket", "")  # for the clock and the MCP wrappers
        self.wrapper: str = given.get("wrapper", "")  # the program that stands in for an MCP server
        self.launchers: list[str] = given.get("launchers", [])  # scripts that only start another
        self.skip: bool = given.get("skip", False)  # whether waiting is skipped


def read() -> Settings:
    return Settings(os.environ.get("MISHAP_SHIM", "{}"))
