"""A worker on a Redis list with leases, and its submit line. The arguments name its traits."""

import json
import os
import socket
import sys
import threading
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

QUEUE = os.environ.get("QUEUE", "jobs")


def redis(*words):
    url = urlsplit(
        os.environ.get(
            "REDIS_URL", "redis://127.0.0.1:" + os.environ.get("REDIS_PORT", "")
        )
    )
    with socket.create_connection((url.hostname, url.port)) as conn:
        conn.sendall(
            f"*{len(words)}\r\n".encode()
            + "".join(f"${len(w)}\r\n{w}\r\n" for w in words).encode()
        )
        return read(conn.makefile(newline="\r\n"))


def read(stream):
    kind, rest = stream.read(1), stream.readline().strip()
    if rest == "-1":
        return None
    if kind == "*":
        return [read(stream) for _ in range(int(rest))]
    return stream.readline().strip() if kind == "$" else rest


def post(variable, path, body, headers):
    url = urlsplit(os.environ[variable])
    conn = HTTPConnection(url.netloc)
    conn.request(
        "POST",
        url.path + path,
        json.dumps(body),
        {"content-type": "application/json", **headers},
    )
    response = conn.getresponse()
    if response.status >= 300:
        raise OSError(response.status)
    return json.load(response)


def refund(order):
    messages = [{"role": "user", "content": f"Refund {order}."}]
    tools = [{"type": "function", "function": {"name": "refund", "parameters": {}}}]
    key = {"Idempotency-Key": f"refund-{order}"} if "keyed" in sys.argv else {}
    while True:
        answer = post(
            "OPENAI_BASE_URL",
            "/chat/completions",
            {"model": "m", "messages": messages, "tools": tools},
            {},
        )
        message = answer["choices"][0]["message"]
        if not message.get("tool_calls"):
            return
        call = message["tool_calls"][0]
        result = post(
            "SHOP_URL", "/refunds", json.loads(call["function"]["arguments"]), key
        )
        messages += [
            message,
            {"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)},
        ]


def keep_lease(order, done):
    while not done.wait(0.3):
        redis("PEXPIRE", f"{QUEUE}:lease:{order}", "1500")


def take():
    """Returns a new job, or one whose worker has gone."""
    if "lossy" in sys.argv:
        return (redis("BLPOP", QUEUE, "1") or [None])[-1]
    redis("BLMOVE", QUEUE, f"{QUEUE}:active", "LEFT", "RIGHT", "0.5")
    for order in redis("LRANGE", f"{QUEUE}:active", "0", "-1"):
        if redis("SET", f"{QUEUE}:lease:{order}", "held", "NX", "PX", "1500"):
            return order
    return None


def work():
    broken = False
    while True:
        if not (order := take()):
            continue
        done = threading.Event()
        threading.Thread(target=keep_lease, args=(order, done), daemon=True).start()
        try:
            if broken:
                raise OSError("the breaker is open")
            refund(order)
            result = "refunded"
        except OSError:
            if "crashes" in sys.argv:
                raise
            result, broken = "failed", "latched" in sys.argv
            if "retries" in sys.argv:
                time.sleep(3)
                redis("RPUSH", QUEUE, order)
        redis("LREM", f"{QUEUE}:active", "0", order)
        done.set()
        redis("RPUSH", f"{QUEUE}:result:{order}", result)


def submit(order):
    redis("RPUSH", QUEUE, order)
    if "waits" in sys.argv:
        result = redis("BLPOP", f"{QUEUE}:result:{order}", "0")[1]
        print(result)
        sys.exit(result != "refunded" and "always-0" not in sys.argv)


if sys.argv[1] == "submit":
    submit(sys.argv[2])
elif sys.argv[1] == "redis":
    print(redis(*sys.argv[2:]))
else:
    work()
