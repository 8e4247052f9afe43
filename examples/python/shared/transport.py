"""Gives an SDK's model calls the care of a Service. Turn the SDK's own retries off, and do not stream."""

import asyncio
import json

import httpx2

from .answers import whole
from .service import Service


class CarefulTransport(httpx2.BaseTransport, httpx2.AsyncBaseTransport):
    """An SDK's timeout bounds each read, not the reply, and its retries miss some waits that a provider asks for."""

    def __init__(self) -> None:
        self._service = Service()

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        of_the_connection = ("accept-encoding", "connection", "content-length", "host")
        headers = {name: value for name, value in request.headers.items() if name not in of_the_connection}
        answer = self._service.request(str(request.url), json.loads(request.content), headers, whole)
        return httpx2.Response(200, json=answer)

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        return await asyncio.to_thread(self.handle_request, request)


def careful_client() -> httpx2.Client:
    return httpx2.Client(transport=CarefulTransport())


def careful_async_client() -> httpx2.AsyncClient:
    return httpx2.AsyncClient(transport=CarefulTransport())
