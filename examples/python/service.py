"""How the careful agent talks to one service: timeouts and bounded, patient retries."""

import json
import random
import re
import time
from email.utils import parsedate_to_datetime
from urllib.error import HTTPError
from urllib.request import Request, urlopen

# Seconds. They suit the local services; a real model needs longer.
IDLE_TIMEOUT, REPLY_TIMEOUT, DEADLINE = 3, 6, 45
ATTEMPTS = 3


class Failure(Exception):
    """A way to fail that the agent expects."""


class Refusal(Failure):
    """A failure that another attempt cannot mend."""


class Service:
    def __init__(self):
        self._deadline = time.monotonic() + DEADLINE
        self._not_before = 0
        # A request that was given up gets no fresh attempts if the model issues it again.
        self._abandoned = {}

    def request(self, url, body, headers, parse):
        """Returns parse(reply). The request must be safe to repeat."""
        data = json.dumps(body).encode() if body else None
        attempt = 0
        while (url, data) not in self._abandoned:
            attempt += 1
            try:
                return parse(self._send(Request(url, data, {"Content-Type": "application/json", **headers})))
            except Exception as error:
                if isinstance(error, Refusal) or attempt == ATTEMPTS:
                    self._abandoned[url, data] = str(error)
                else:
                    self._hold_off(0.1 * 2**attempt * random.uniform(1, 1.25))
        raise Failure(self._abandoned[url, data])

    def _send(self, request):
        if max(time.monotonic(), self._not_before) > self._deadline:
            raise Refusal("out of time")
        time.sleep(max(0, self._not_before - time.monotonic()))
        try:
            with urlopen(request, timeout=IDLE_TIMEOUT) as response:
                return json.loads(read(response))
        except HTTPError as error:
            with error:
                raise self._failure(error) from None

    def _failure(self, response):
        self._hold_off(header_wait(response.headers.get("Retry-After", "0")))
        message = f"the service answered {response.code}"
        if response.code != 429:
            return Failure(message) if response.code >= 500 else Refusal(message)
        body = read(response).decode(errors="replace")
        if wait := re.search(r"again in ([\d.]+)s", body):
            self._hold_off(float(wait[1]))
        return Refusal(message) if "insufficient_quota" in body else Failure(message)

    def _hold_off(self, seconds):
        self._not_before = max(self._not_before, time.monotonic() + seconds)


def read(response):
    """urlopen's timeout bounds each read, so a trickle needs a limit of its own."""
    limit = time.monotonic() + REPLY_TIMEOUT
    body = bytearray()
    while chunk := response.read1():
        if time.monotonic() > limit:
            raise Failure(f"the reply took over {REPLY_TIMEOUT} s")
        body += chunk
    return body


def header_wait(value):
    try:
        return float(value)
    except ValueError:
        return parsedate_to_datetime(value).timestamp() - time.time()
