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
        self.redirect: bool = given.get("redirect", False)  # whether no sandbox leads connections to mishap
        self.ports: list[int] = given.get("ports", [])  # all of mishap's own
        self.proxy: int = given.get("plain", 0)  # the port of its proxy
        self.authority: str = given.get("authority", "")  # the certificate that vouches for mishap's


def read() -> Settings:
    return Settings(os.environ.get("MISHAP_SHIM", "{}"))


run = Settings("{}")  # those of the run that this process has joined
