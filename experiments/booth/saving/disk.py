"""Disk work that must not hold up the booth. A network share can hang, and no call to it can be interrupted."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

T = TypeVar("T")
GIVE_UP_S = 10


class DiskThread:
    """Does its jobs in order. Unlike an executor's thread, it lets the process exit while one still hangs."""

    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = queue.SimpleQueue()
        threading.Thread(target=self._work, name="disk", daemon=True).start()

    def submit(self, job: Callable[[], T]) -> Future[T]:
        future: Future[T] = Future()
        self._jobs.put((job, future))
        return future

    def end(self) -> None:
        self._jobs.put(None)

    def _work(self) -> None:
        for job, future in iter(self._jobs.get, None):
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)


def no_answer() -> TimeoutError:
    return TimeoutError(f"the disk gave no answer for {GIVE_UP_S:g} s")


def within_patience(job: Callable[[], T]) -> T:
    """The job's result, or an OSError if it hangs."""
    thread = DiskThread()
    future = thread.submit(job)
    thread.end()
    if not wait([future], GIVE_UP_S).done:
        raise no_answer()
    return future.result()
