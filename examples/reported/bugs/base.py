"""The sound agent of ../base, cut down for the bugs that are Python's own."""

from __future__ import annotations

import email.utils
import http.client
import json
import os
import sys
import time
import urllib.error
import urllib.request
from typing import Any, Callable, TypeVar

FIXED = os.environ.get("FORM") == "fixed"
TIMEOUT = int(os.environ.get("TIMEOUT_MS", "15000")) / 1000
TASK = "Parcel P42 is lost. Send a replacement, and tell the customer."
TOOLS = {
    "get_parcel": ("/parcels", {"parcel": "string"}),
    "reship": ("/shipments", {"parcel": "string", "quantity": "integer"}),
    "send_message": ("/messages", {"parcel": "string", "text": "string"}),
}

T = TypeVar("T")
Json = dict[str, Any]


class Failure(Exception):
    """A failure that the agent expects. Any other error is a crash."""

    def __init__(self, message: str, passing: bool = False, retry_after: str | None = None) -> None:
        super().__init__(message)
        self.passing, self.retry_after = passing, retry_after


def exchange(url: str, body: Json | None, headers: dict[str, str], timeout: float | None) -> Json:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"content-type": "application/json", **headers})
    end = time.monotonic() + (timeout or float("inf"))
    try:
        try:
            with urllib.request.urlopen(request, timeout=timeout) as response:
                # The socket's timeout starts anew with each byte, so the whole body has one too.
                received = b""
                while part := response.read1():
                    received += part
                    if time.monotonic() > end:
                        raise TimeoutError
        except urllib.error.HTTPError as error:
            limited = error.code == 429 and b"insufficient_quota" not in error.read()
            raise Failure(f"status {error.code}", limited or error.code >= 500, error.headers["retry-after"]) from None
        return dict(json.loads(received))
    except (OSError, http.client.HTTPException, ValueError, TypeError) as error:
        raise Failure(f"no usable reply: {error}", passing=True) from None


def asked_wait(retry_after: str) -> float:
    if retry_after.replace(".", "", 1).isdigit():
        return float(retry_after)
    date = email.utils.parsedate_tz(retry_after)
    return max(email.utils.mktime_tz(date) - time.time(), 0) if date else 0


def retry(work: Callable[[], T], wait_of: Callable[[str], float] = asked_wait) -> T:
    attempt = 1
    while True:
        try:
            return work()
        except Failure as failure:
            asked = wait_of(failure.retry_after) if failure.retry_after else 0
            if not failure.passing or attempt == 3 or asked > 60:
                raise
            time.sleep(asked + 0.2 * 2**attempt)
            attempt += 1


def schema(name: str) -> Json:
    takes = TOOLS[name][1]
    properties = {field: {"type": kind} for field, kind in takes.items()}
    parameters = {"type": "object", "properties": properties, "required": list(takes)}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


def ask_once(messages: list[Json]) -> Json:
    body = {"model": "large", "messages": messages, "tools": [schema(name) for name in TOOLS]}
    headers = {"authorization": f"Bearer {os.environ['OPENAI_API_KEY']}"}
    reply = exchange(f"{os.environ['OPENAI_BASE_URL']}/chat/completions", body, headers, TIMEOUT)
    choice = (reply.get("choices") or [{}])[0]
    message: Json = choice.get("message") or {}
    said = message.get("tool_calls") or (message.get("content") or "").strip()
    if choice.get("finish_reason") not in ("stop", "tool_calls") or not said:
        raise Failure("the answer is unfinished", passing=choice.get("finish_reason") != "content_filter")
    return message


def use_once(name: str, args: Json, timeout: float | None = TIMEOUT) -> Json:
    url = os.environ["DEPOT_URL"] + TOOLS[name][0]
    if name == "get_parcel":
        result = exchange(f"{url}/{args['parcel']}", None, {}, timeout)
    else:
        result = exchange(url, args, {"idempotency-key": f"{name}-{args['parcel']}"}, timeout)
    if not isinstance(result.get("id"), str) or not isinstance(result.get("state"), str):
        raise Failure("the reply is not a record", passing=True)
    return result


def checked_args(name: str, text: str) -> Json:
    try:
        args = dict(json.loads(text))
    except (ValueError, TypeError):
        args = {}
    kinds = {field: {str: "string", int: "integer"}.get(type(value)) for field, value in args.items()}
    if name not in TOOLS or kinds != TOOLS[name][1] or args["parcel"] != "P42":
        raise Failure(f"the model's call of {name} does not fit")
    return args


def converse(ask: Callable[[list[Json]], Json], use: Callable[[str, Json], Json]) -> str:
    """Unlike the agent in ../base, this one gives up at the first tool call that fails for good."""
    messages: list[Json] = [{"role": "user", "content": TASK}]
    done: set[str] = set()
    for _ in range(10):
        message = ask(messages)
        if not message.get("tool_calls"):
            if not {"reship", "send_message"} <= done:
                raise Failure("the work is not confirmed")
            return str(message["content"])
        messages.append(message)
        for call in message["tool_calls"]:
            name = call["function"]["name"]
            result = use(name, checked_args(name, call["function"]["arguments"]))
            done.add(name)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)[:4000]})
    raise Failure("no answer in 10 steps")


def main(
    ask: Callable[[list[Json]], Json] = lambda messages: retry(lambda: ask_once(messages)),
    use: Callable[[str, Json], Json] = lambda name, args: retry(lambda: use_once(name, args)),
) -> None:
    try:
        print(converse(ask, use))
    except Failure as failure:
        sys.exit(f"failed: {failure}")
