"""The shop's tools as a first draft has them: one request each, which raises if it fails."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import quote
from urllib.request import Request, urlopen

from .task import SHOP_URL


def request(url: str, body: object = None, **headers: str) -> Any:
    data = json.dumps(body).encode() if body else None
    with urlopen(Request(url, data, {"Content-Type": "application/json", **headers})) as response:
        return json.load(response)


def lookup_order(order: str) -> str:
    """Look up an order"""
    return json.dumps(request(f"{SHOP_URL}/orders/{quote(order)}"))


def refund(order: str, amount: float) -> str:
    """Refund an order"""
    return json.dumps(request(f"{SHOP_URL}/refunds", {"order": order, "amount": amount}))


def send_email(order: str, to: str, body: str) -> str:
    """E-mail the customer"""
    return json.dumps(request(f"{SHOP_URL}/emails", {"order": order, "to": to, "body": body}))


FUNCTIONS: list[Callable[..., str]] = [lookup_order, refund, send_email]


def run_tool(name: str, arguments: str) -> str:
    """For a loop that is written by hand. It tells the model of a failed request."""
    try:
        return {function.__name__: function for function in FUNCTIONS}[name](**json.loads(arguments))
    except OSError as error:
        return f"Error: {error}"
