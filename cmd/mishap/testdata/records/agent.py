"""An agent whose refund is a row or a record, kept in the way that WAY names."""

import json
import os
import runpy
import sqlite3
import sys
import time
import uuid
from pathlib import Path

sys.path.insert(0, os.environ["EXAMPLES"] + "/python")
from shared.service import Service

WAY = os.environ["WAY"]
send = Service.request


def append(name, line):
    with open(name, "a") as file:
        file.write(line + "\n")


def commit(sql, *values):
    db = sqlite3.connect("shop.db")
    db.execute("PRAGMA journal_mode = " + ("delete" if WAY == "unique" else "wal"))
    unique = "UNIQUE" if WAY in ("unique", "halves") else ""
    db.executescript(f"""
        CREATE TABLE IF NOT EXISTS refunds(ref, order_id {unique}, amount, password);
        CREATE TABLE IF NOT EXISTS wallets(order_id PRIMARY KEY, balance) WITHOUT ROWID;
        CREATE TABLE IF NOT EXISTS threads(order_id, body)""")
    with db:
        changed = db.execute(sql, values).rowcount
    db.close()
    return changed


def stored():
    try:
        return json.loads(Path("db.json").read_text())
    except (OSError, ValueError):
        return {}


def save(key, value):
    Path("db.json.tmp").write_text(json.dumps(stored() | {key: value}))
    Path("db.json.tmp").rename("db.json")


def refund(order, amount):
    ref = uuid.uuid4().hex
    if WAY in ("row", "unique"):
        commit("INSERT OR IGNORE INTO refunds VALUES (?, ?, ?, ?)", ref, order, amount, os.environ["SHOP_PASSWORD"])
    elif WAY == "sum":
        commit("INSERT INTO wallets VALUES (?1, ?2) ON CONFLICT DO UPDATE SET balance = balance + ?2", order, amount)
    elif WAY == "line":
        append("refunds.txt", f"{ref}: refunded {os.environ.get('AMOUNT', amount)} for {order}")
    elif WAY == "log":
        append("refunds.log", f"{order} {amount}")
    elif WAY == "memory":
        Path("refunds.json").write_text("[]")
        Path("refunds.json").write_text(json.dumps([{"id": ref, "order": order, "amount": amount}]))
    elif WAY == "halves":
        if commit("INSERT OR IGNORE INTO refunds VALUES (?, ?, ?, '')", ref, order, amount):
            commit("INSERT INTO wallets VALUES (?, ?)", order, amount)
    elif WAY == "mixed":
        save("refunds", [*stored().get("refunds", []), {"order": order, "amount": amount}])
    elif WAY == "nested":
        shop = stored()["shop"]
        save("shop", shop | {"refunds": [*shop.get("refunds", []), {"order": order, "amount": amount}]})
    elif WAY == "afresh":
        entries = stored().get("refunds", [])
        if not any(entry["order"] == order for entry in entries):
            Path("db.json").write_text(json.dumps({"refunds": [*entries, {"order": order, "amount": amount}]}))
    elif WAY == "total":
        for total in amount, 3 * amount:
            Path("total.json").write_text(json.dumps({"order": order, "total": round(total, 2)}))
    elif WAY == "outbox":
        Path("outbox").mkdir(exist_ok=True)
        Path("outbox/new.tmp").write_text(json.dumps({"order": order, "amount": amount}))
        Path("outbox/new.tmp").rename(f"outbox/{time.time_ns()}.json")


def request(self, url, body, headers, read):
    if url.endswith("/refunds"):
        refund(**body)
        return {"id": "re_0123456789abcdef", "status": "ok"}
    if WAY == "row" and body and "messages" in body:
        commit("INSERT INTO threads VALUES ('A100', ?)", b"\0" + json.dumps(body["messages"]).encode())
    if WAY == "mixed" and body and "messages" in body:
        save("messages", body["messages"])
    if WAY == "nested" and body and "messages" in body:
        save("shop", stored().get("shop", {}) | {"messages": body["messages"]})
    return send(self, url, body, headers, read)


Service.request = request
runpy.run_module("careful")
