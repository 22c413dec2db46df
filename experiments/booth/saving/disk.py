"""Disk work that must not hold up the booth. A network share can hang, and no call to it can be interrupted."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

T = TypeVar("T")
GIVE_UP_S = 10  # A disk that gives no answer for this long is taken to hang.


class DiskThread:
    """A thread that does its jobs in order. Unlike an executor's, it lets the process exit while a job still hangs."""

    def __init__(self) -> None:
        # Each job comes with the future for its result. None ends the thread.
        self._jobs: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None] = queue.SimpleQueue()
        threading.Thread(target=self._work, name="disk", daemon=True).start()

    def submit(self, job: Callable[[], T]) -> Future[T]:
        """Queue a job, and return at once with the future that will hold its result or its error."""
        future: Future[T] = Future()
        self._jobs.put((job, future))
        return future

    def end(self) -> None:
        """Let the thread end once it has done the jobs so far. This does not wait for it."""
        self._jobs.put(None)

    def _work(self) -> None:
        while True:
            queued = self._jobs.get()
            if queued is None:
                return
            job, future = queued
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)


def timeout_error() -> TimeoutError:
    """Return the error that stands for a disk that hangs."""
    return TimeoutError(f"the disk gave no answer for {GIVE_UP_S:g} s")


def run_with_timeout(job: Callable[[], T]) -> T:
    """Do a job on another thread and return its result. If it hangs, raise TimeoutError, which is an OSError."""
    thread = DiskThread()
    future = thread.submit(job)
    thread.end()
    if not wait([future], GIVE_UP_S).done:
        raise timeout_error()
    return future.result()
