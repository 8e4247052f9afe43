"""Lets uvicorn idle for 95 s, and says whether it seldom woke, and stopped on time."""

import asyncio
import threading
import time

import uvicorn

ticks = 0


class Server(uvicorn.Server):
    async def on_tick(self, counter):
        global ticks
        ticks += 1
        return await super().on_tick(counter)


server = Server(uvicorn.Config(print, lifespan="off", interface="asgi3", log_level="error"))
server.config.load()
began = time.monotonic()
threading.Timer(95, setattr, [server, "should_exit", True]).start()
asyncio.run(server.main_loop())
print(ticks < 120, 95 <= time.monotonic() - began < 99)
