"""What a careful agent lets the model do, and when it may call the job done."""

import json
import sys
import threading
from collections.abc import Callable
from typing import Any, Optional
from urllib.parse import quote

from .service import Failure, Service
from .task import ORDER, SHOP_URL

MAX_STEPS = 8

NUMBER = (int, float)
ORDER_FIELDS = {"id": str, "total": NUMBER, "email": str}
WRITE_FIELDS = {"id": str, "status": str}


class Job:
    """The shop's tools for one order. A failure is a result too, so every call gets exactly one."""

    def __init__(self, order: str = ORDER) -> None:
        self.functions: list[Callable[..., str]] = [self.lookup_order, self.refund, self.send_email]
        self._order, self._shop = order, Service()
        self._known: dict[str, dict[str, Any]] = {}  # the last good reply from each of the shop's paths
        self._lock = threading.Lock()  # frameworks run an answer's tool calls at once

    def lookup_order(self, order: str) -> str:
        """Look up an order"""
        return self._call("orders", order)

    def refund(self, order: str, amount: float) -> str:
        """Refund an order"""
        if "orders" not in self._known or amount != self._known["orders"]["total"]:
            return "Error: look up the order and refund its total"
        return self._call("refunds", order, amount=amount)

    def send_email(self, order: str, to: str, body: str) -> str:
        """E-mail the customer"""
        if "refunds" not in self._known or to != self._known["orders"]["email"]:
            return "Error: refund first, then write to the order's own address"
        if not isinstance(body, str) or len(body) > 2000:
            return "Error: the body must be a short text"
        return self._call("emails", order, to=to, body=body)

    def run_tool(self, name: str, arguments: str) -> str:
        """For a loop that is written by hand."""
        try:
            return {function.__name__: function for function in self.functions}[name](**json.loads(arguments))
        except (KeyError, TypeError, ValueError) as error:
            return f"Error: no such tool, or wrong arguments: {error}"

    def confirm(self, answer: Optional[str]) -> str:
        """Returns the model's answer, if the shop's own replies bear it out."""
        if not {"refunds", "emails"} <= self._known.keys():
            raise Failure("the refund or the e-mail is not confirmed")
        if not answer or not answer.strip():
            raise Failure("the model gave no answer")
        return answer

    def _call(self, path: str, order: str, **write: object) -> str:
        if order != self._order:
            return f"Error: this job is about order {self._order} only"
        if write:
            # The key is the same across attempts, tool calls that are issued again, and restarts.
            url, body, headers = f"{SHOP_URL}/{path}", {"order": order, **write}, {"Idempotency-Key": f"{path}-{order}"}
        else:
            url, body, headers = f"{SHOP_URL}/{path}/{quote(order)}", None, {}
        fields = WRITE_FIELDS if write else ORDER_FIELDS
        try:
            with self._lock:
                self._known[path] = self._shop.request(url, body, headers, lambda reply: pick(reply, fields))
        except Failure as failure:
            return f"Error: {failure}"
        return json.dumps(self._known[path])


def pick(reply: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    """Keeps the fields that the job needs. An error inside a 200 fails here, and planted text goes no further."""
    for field, kind in fields.items():
        if not isinstance(reply.get(field), kind) or len(str(reply[field])) > 100:
            raise Failure(f"the shop's reply has no usable {field}")
    return {field: reply[field] for field in fields}


def main(agent: Callable[[Job], Optional[str]]) -> None:
    """Prints the agent's answer once it is confirmed, and turns any error into a plain non-zero exit."""
    job = Job()
    try:
        print(job.confirm(agent(job)))
    except Exception as error:
        sys.exit(f"gave up: {error.__cause__ or error}")  # SDKs wrap what their transport raises
