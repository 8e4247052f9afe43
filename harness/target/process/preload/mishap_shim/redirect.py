"""Sends the HTTP clients that ignore the proxy variables to mishap, where no sandbox does that.

Only the socket is swapped, for a tunnel through mishap's proxy. So redirects, pools, TLS and timeouts behave as they
always do.
"""

from __future__ import annotations

import sys

from . import settings
from .patching import after_import, patch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .patching import Function

_LOOPBACK = "127.0.0.1"


def install() -> None:
    after_import("http.client", lambda module: patch(module.HTTPConnection, "__init__", _make_connection))
    after_import("urllib3.util.connection", lambda module: patch(module, "create_connection", _connect))
    after_import("aiohttp.client", lambda module: patch(module.ClientSession, "_request", _request))
    for core in ("httpcore", "httpcore2"):
        after_import(f"{core}._backends.sync", lambda module: patch(module.SyncBackend, "connect_tcp", _open))
        after_import(f"{core}._backends.auto", lambda module: patch(module.AutoBackend, "connect_tcp", _open_async))


def _strays(host: str, port: int) -> bool:
    return settings.run.redirect and not (host == _LOOPBACK and port in settings.run.ports)


def _tunnel_request(host: str, port: int) -> bytes:
    host = host.strip("[]")
    name = f"[{host}]".encode() if ":" in host else host.encode("idna")
    return b"CONNECT %b:%d HTTP/1.1\r\n\r\n" % (name, port)


def _check(answer: bytes) -> None:
    """mishap writes its answer in one piece."""
    if not answer.startswith(b"HTTP/1.1 200"):
        raise ConnectionRefusedError("mishap cannot carry this connection")


def _connect(real: Function, address: tuple[str, int], *args: Any, **options: Any) -> Any:
    if not _strays(*address):
        return real(address, *args, **options)
    socket = real((_LOOPBACK, settings.run.proxy), *args, **options)
    socket.sendall(_tunnel_request(*address))
    _check(socket.recv(4096))
    return socket


def _make_connection(real: Function, connection: Any, *args: Any, **options: Any) -> None:
    real(connection, *args, **options)
    connect = connection._create_connection
    connection._create_connection = lambda *args: _connect(connect, *args)


def _open(real: Function, backend: object, host: str, port: int, *args: Any, **options: Any) -> Any:
    if not _strays(host, port):
        return real(backend, host, port, *args, **options)
    stream = real(backend, _LOOPBACK, settings.run.proxy, *args, **options)
    stream.write(_tunnel_request(host, port))
    _check(stream.read(4096))
    return stream


async def _open_async(real: Function, backend: object, host: str, port: int, *args: Any, **options: Any) -> Any:
    if not _strays(host, port):
        return await real(backend, host, port, *args, **options)
    stream = await real(backend, _LOOPBACK, settings.run.proxy, *args, **options)
    await stream.write(_tunnel_request(host, port))
    _check(await stream.read(4096))
    return stream


def _request(real: Function, session: Any, *args: Any, **options: Any) -> Any:
    """aiohttp has no one place where it connects, but takes a proxy with each request."""
    if settings.run.redirect and isinstance(session.connector, sys.modules["aiohttp.connector"].TCPConnector):
        options["proxy"] = f"http://{_LOOPBACK}:{settings.run.proxy}"
    return real(session, *args, **options)
