"""Keeping Python's garbage collector out of the way."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """A collection stops every thread for milliseconds. It can wait for the gap between trials."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@contextlib.contextmanager
def loading() -> Iterator[None]:
    """For large imports. What they make lasts for good, and the collector would go over it again and again."""
    with collector_paused():
        yield
        gc.freeze()
