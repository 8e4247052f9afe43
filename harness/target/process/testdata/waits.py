"""Waits ten seconds in each way that is named, and prints what each clock measured."""

import asyncio
import concurrent.futures
import contextlib
import datetime
import multiprocessing
import os
import queue
import select
import selectors
import signal
import socket
import subprocess
import sys
import threading
import time
import urllib.request

WAIT = 10
quiet, other_end = socket.socketpair()


def held(lock):
    taken = threading.Event()
    threading.Thread(target=lambda: (lock.acquire(), taken.set(), threading.Event().wait()), daemon=True).start()
    taken.wait()
    return lock


def started(thread):
    thread.daemon = True
    thread.start()
    return thread


def contended():
    lock = threading.Lock()
    lock.acquire()
    started(threading.Timer(WAIT, lock.release))
    with lock:
        pass


def unknown_lock():
    lock = sys.modules["_thread"].allocate_lock()
    lock.acquire()
    started(threading.Timer(WAIT, lock.release))
    lock.acquire()


def pooled():
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(time.sleep, [WAIT / 2] * 8))


def in_a_pool(how):
    with concurrent.futures.ProcessPoolExecutor(2, multiprocessing.get_context(how)) as pool:
        pool.submit(time.sleep, WAIT).result()


def on_uvloop():
    sys.path.append(os.path.join(os.path.dirname(__file__), "native_loop"))
    import uvloop

    uvloop.new_event_loop().run_until_complete(timed_out())


def polled():
    poller = select.poll()
    poller.register(quiet, select.POLLIN)
    return poller.poll(WAIT * 1000)


def selected(selector):
    selector.register(quiet, selectors.EVENT_READ)
    return selector.select(WAIT)


def alarmed():
    signal.signal(signal.SIGALRM, lambda *_: 1 / 0)
    signal.alarm(WAIT)
    time.sleep(3 * WAIT)


def ticked():
    for _ in range(10):
        time.sleep(WAIT / 10)


def in_a_child(how):
    child = multiprocessing.get_context(how).Process(target=time.sleep, args=[WAIT])
    child.start()
    child.join()


async def timed_out():
    await asyncio.wait_for(asyncio.sleep(3 * WAIT), WAIT)


def sleeper(seconds):
    return [sys.executable, "-c", f"import time; time.sleep({seconds})"]


ways = {
    "forked": lambda: in_a_child("fork"),
    "spawned": lambda: in_a_child("spawn"),
    "forked-pool": lambda: in_a_pool("fork"),
    "spawned-pool": lambda: in_a_pool("spawn"),
    "uvloop": on_uvloop,
    "slept": lambda: time.sleep(WAIT),
    "ticked": ticked,
    "event": lambda: threading.Event().wait(WAIT),
    "lock": lambda: held(threading.Lock()).acquire(timeout=WAIT),
    "rlock": lambda: held(threading.RLock()).acquire(timeout=WAIT),
    "contended": contended,
    "unknown-lock": unknown_lock,
    "semaphore": lambda: threading.Semaphore(0).acquire(timeout=WAIT),
    "queue": lambda: queue.Queue().get(timeout=WAIT),
    "simple-queue": lambda: queue.SimpleQueue().get(timeout=WAIT),
    "joined": lambda: started(threading.Timer(WAIT, int)).join(),
    "not-joined": lambda: started(threading.Timer(1e6, int)).join(WAIT),
    "future": lambda: concurrent.futures.Future().result(WAIT),
    "pooled": pooled,
    "select": lambda: select.select([quiet], [], [], WAIT),
    "poll": polled,
    "selector": lambda: selected(selectors.PollSelector()),
    "socket": lambda: (quiet.settimeout(WAIT), quiet.recv(1)),
    "asyncio": lambda: asyncio.run(timed_out()),
    "to-thread": lambda: asyncio.run(asyncio.to_thread(time.sleep, WAIT)),
    "child": lambda: subprocess.run(sleeper(WAIT), check=True),
    "slow-child": lambda: subprocess.run(sleeper(3 * WAIT), capture_output=True, timeout=WAIT),
    "alarm": alarmed,
    "http": lambda: urllib.request.urlopen(os.environ["SHOP_URL"], timeout=WAIT),
    "https": lambda: urllib.request.urlopen("https://shop.test/", timeout=WAIT),
}


def clocks():
    dates = datetime.datetime.now(), datetime.datetime.now(datetime.timezone.utc), datetime.datetime.today()
    return [
        *(date.timestamp() for date in dates),
        *(time.time(), time.monotonic(), time.perf_counter(), time.time_ns() / 1e9, time.monotonic_ns() / 1e9),
        *(time.mktime(time.localtime()), time.clock_gettime(time.CLOCK_MONOTONIC)),
    ]


expected = socket.timeout, asyncio.TimeoutError, concurrent.futures.TimeoutError, subprocess.TimeoutExpired
for name in sys.argv[1:] if __name__ == "__main__" else []:
    before = clocks()
    with contextlib.suppress(*expected, queue.Empty, ZeroDivisionError):
        ways[name]()
    print(name, *{round((after - earlier) / WAIT) for after, earlier in zip(clocks(), before)})
