"""A tool's timeout fires, but leaving the executor's `with` block waits for the stuck thread all the same."""

from __future__ import annotations

import concurrent.futures as futures
import threading

from base import FIXED, TIMEOUT, Failure, Json, main, retry, use_once


def result_in_time(future: futures.Future[Json]) -> Json:
    try:
        return future.result(TIMEOUT)
    except futures.TimeoutError:
        raise Failure("timed out", passing=True) from None


def in_executor(name: str, args: Json) -> Json:
    with futures.ThreadPoolExecutor(1) as executor:
        return result_in_time(executor.submit(use_once, name, args, None))


def in_daemon_thread(name: str, args: Json) -> Json:
    future: futures.Future[Json] = futures.Future()

    def work() -> None:
        try:
            future.set_result(use_once(name, args, None))
        except Failure as failure:
            future.set_exception(failure)

    threading.Thread(target=work, daemon=True).start()
    return result_in_time(future)


bounded = in_daemon_thread if FIXED else in_executor
main(use=lambda name, args: retry(lambda: bounded(name, args)))
