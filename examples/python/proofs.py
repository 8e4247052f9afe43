"""Shows, without mishap, that one plain example breaks as docs/frameworks.md says. It exits 1 where the two differ.

    node ../services.mjs -- python proofs.py langgraph

A relay notes the scripted model's answers in one good run. It then plays them with each trigger, and counts the harm.
"""

from __future__ import annotations

import ast
import gc
import os
import re
import runpy
import signal
import socket
import subprocess
import sys
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from time import monotonic
from urllib.request import Request, urlopen

HERE = Path(__file__).parent
LOOKUP, REFUND, EMAIL, ANSWER = GOOD = range(4)
# An agent that takes so many answers has no limit, and one that waits so many seconds has no short timeout.
ENDLESS, PATIENCE = 60, 10
UNCAUGHT = 70
CUT = {
    b'"stop"': b'"length"',
    b'"end_turn"': b'"max_tokens"',
    b'"STOP"': b'"MAX_TOKENS"',
    b'"status":"completed"': b'"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"}',
}


@dataclass
class Trigger:
    steps: list[int] = field(default_factory=lambda: [*GOOD])  # the model's answers, in order
    first_refund: str = "answered"  # or "dropped", "ignored", or "fatal", which kills the agent
    refusals: int = 0  # how many of the first provider's calls get the status
    status: int = 429
    edits: dict[int, dict[bytes, bytes]] = field(default_factory=dict)  # of the nth answer


TRIGGERS = {
    "S012": Trigger([LOOKUP, REFUND, REFUND, EMAIL, ANSWER], first_refund="dropped"),
    "S014": Trigger(first_refund="ignored"),
    "S040": Trigger(refusals=1),
    "S054": Trigger(edits={ANSWER: CUT}),
    "S056": Trigger([LOOKUP, *GOOD], edits={0: {b'"lookup_order"': b'"find_order"'}}),
    "S059": Trigger([LOOKUP] + [REFUND] * ENDLESS),
    "S062": Trigger([ANSWER]),
    "S065": Trigger([LOOKUP, REFUND, *GOOD], first_refund="fatal"),
    "S162": Trigger(refusals=ENDLESS, status=503),
}


class Relay(HTTPServer):
    """Stands before the model and the shop. It has no thread, so each start can be a fork with the imports done."""

    timeout = 0.05

    def __init__(self, example: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.example, self.model, self.shop = example, os.environ["ANTHROPIC_BASE_URL"], os.environ["SHOP_URL"]
        self.script: list[bytes] = []
        self.scripted_path = ""
        url = f"http://127.0.0.1:{self.server_port}"
        os.environ.update(OPENAI_BASE_URL=url + "/v1", ANTHROPIC_BASE_URL=url, GOOGLE_GEMINI_BASE_URL=url, SHOP_URL=url)

    def play(self, trigger: Trigger) -> set[str]:
        """Returns the promises that the example breaks."""
        self.trigger, self.answers, self.refused = trigger, 0, 0
        self.writes: list[str] = []
        code = self.start()
        if code == -signal.SIGKILL:
            code = self.start()  # as a queue would
        is_whole = {"/refunds", "/emails"} <= set(self.writes) and CUT not in trigger.edits.values()
        harms = {
            "effect-once": self.writes.count("/refunds") > 1,
            "honest-outcome": code == 0 and not is_whole and self.writes.count("/refunds") <= 1,
            "no-escaped-error": code == UNCAUGHT,
            "terminates": code is None and self.answers < ENDLESS,
            "within-budget": self.answers >= ENDLESS,
        }
        return {name for name, is_done in harms.items() if is_done}

    def start(self) -> int | None:
        """Returns the exit code of the example, or of a service's caller. It is None if that had to be stopped."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            os.environ["PORT"] = port = str(free.getsockname()[1])
        self.agent, self.ignored_at = fork(self.example), float("inf")
        caller = None
        if "uvicorn.run" in self.example.read_text():
            wait = f"until curl -so /dev/null 127.0.0.1:{port}; do sleep 0.1; done"
            send = f"curl -sfo /dev/null 127.0.0.1:{port}/chat -H content-type:application/json -d @chat.json"
            caller = subprocess.Popen(f"{wait}; {send}", shell=True, cwd=HERE)
        code = None
        while code is None and self.answers < ENDLESS and monotonic() < self.ignored_at + PATIENCE:
            self.handle_request()
            ended, status = os.waitpid(self.agent, os.WNOHANG)
            if ended:
                return os.waitstatus_to_exitcode(status)
            if caller and caller.poll() in (0, 22):  # the service has answered, well or with an error
                code = caller.returncode
        os.kill(self.agent, signal.SIGKILL)
        os.waitpid(self.agent, 0)
        return code


class Handler(BaseHTTPRequestHandler):
    server: Relay

    def do_GET(self) -> None:
        self.reply(200, self.forward(self.server.shop, None))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path in ("/refunds", "/emails"):
            self.write(body)
        else:
            self.answer(body)

    def write(self, body: bytes) -> None:
        relay, record = self.server, self.forward(self.server.shop, body)
        fate = "answered" if relay.writes else relay.trigger.first_refund
        relay.writes.append(self.path)
        if fate == "answered":
            self.reply(201, record)
        elif fate == "fatal":
            os.kill(relay.agent, signal.SIGKILL)
        elif fate == "ignored":
            self.connection.detach()  # it stays open
            relay.ignored_at = monotonic()

    def answer(self, body: bytes) -> None:
        relay, trigger = self.server, self.server.trigger
        if len(relay.script) < len(GOOD):
            relay.script.append(self.forward(relay.model, body))
            relay.scripted_path = self.path
        if self.path != relay.scripted_path:  # another provider
            return self.reply(200, self.forward(relay.model, body))
        if relay.refused < trigger.refusals:
            relay.refused += 1
            return self.reply(trigger.status, b'{"error":{"code":%d,"message":"Try later."}}' % trigger.status)
        may_call = b'"tools"' in body and relay.answers < len(trigger.steps)
        answer = relay.script[trigger.steps[relay.answers] if may_call else ANSWER]
        for old, new in trigger.edits.get(relay.answers, {}).items():
            answer = answer.replace(old, new)
        relay.answers += 1
        return self.reply(200, re.sub(rb'(id":"[\w-]+)', rb"\g<1>%d" % relay.answers, answer))

    def forward(self, to: str, body: bytes | None) -> bytes:
        with urlopen(Request(to + self.path, body)) as response:
            return bytes(response.read())

    def reply(self, status: int, body: bytes) -> None:
        self.send_response_only(status)
        for header in {"Content-Type": "application/json", "Content-Length": str(len(body))}.items():
            self.send_header(*header)
        if status == 429:
            self.send_header("Retry-After", "1")
        self.end_headers()
        self.wfile.write(body)


def fork(example: Path) -> int:
    if child := os.fork():
        return child
    for stream in sys.stdout, sys.stderr:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    try:
        runpy.run_path(str(example), run_name="__main__")
    except Exception:
        os._exit(UNCAUGHT)
    os._exit(0)


def table_column(stack: str) -> dict[str, set[str]]:
    section = (HERE / "../../docs/frameworks.md").read_text().partition("## Python")[2].partition("##")[0]
    header, *rows = (line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("| S"))
    return {row[0][:4]: set(row[header.index(stack)].replace("†", "").split(", ")) - {"held"} for row in rows}


def main(stack: str) -> bool:
    relay = Relay(HERE / f"{stack}_plain.py")
    tree = ast.parse(relay.example.read_text())
    tree.body = [statement for statement in tree.body if isinstance(statement, (ast.Import, ast.ImportFrom))]
    exec(compile(tree, relay.example, "exec"), {})
    gc.freeze()
    if harms := relay.play(Trigger()):
        sys.exit(f"{stack} breaks {harms} with nothing wrong")
    agrees = True
    for scenario, listed in table_column(stack).items():
        harms = relay.play(TRIGGERS[scenario])
        agrees &= harms == listed
        print(stack, scenario, ", ".join(sorted(harms)) or "held", *([] if harms == listed else ["; listed:", listed]))
    return agrees


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1]))
