"""Keeping Python's garbage collector out of the way."""

import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def collector_paused() -> Iterator[None]:
    """Collect no garbage inside this block.

    A collection stops every thread for milliseconds, so it must wait for the gap between trials.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@contextlib.contextmanager
def large_imports() -> Iterator[None]:
    """Hide what is made inside this block from the collector. Put it around large imports.

    What they make lasts for good, and the collector would otherwise go over it again and again.
    """
    with collector_paused():
        yield
        gc.freeze()
