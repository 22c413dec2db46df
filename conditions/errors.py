"""The one expected error, and help in wording it."""

import contextlib
import difflib
import os
from collections.abc import Iterable, Iterator
from contextvars import ContextVar


class NumboothError(Exception):
    """Input that cannot be used. The message names the cause and is shown without a traceback."""


class TaskMistake(NumboothError):
    """A mistake in a task's code, as opposed to its input."""


def closest(name: str, valid: Iterable[str], likeness: float = 0.6) -> str | None:
    """The valid name that a mistyped one is most like, if it is like any."""
    return next(iter(difflib.get_close_matches(name, sorted(valid), n=1, cutoff=likeness)), None)


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the closest valid name, or else all of them."""
    options = list(dict.fromkeys(valid))
    meant = closest(name, options)
    return f"Did you mean '{meant}'?" if meant else f"Choose from: {', '.join(options)}."


def reason(error: Exception) -> str:
    """An operating system error's cause, without its number."""
    number = getattr(error, "errno", None)
    # pyserial puts the port's name and a second copy of the error into its own text.
    return os.strerror(number) if isinstance(number, int) else str(error).rstrip(".")


def counted_as(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def in_words(items: Iterable[object]) -> str:
    """For prose, with names spelt as the lab spells them."""
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last


_notices: ContextVar[list[str] | None] = ContextVar("notices", default=None)


def notify(message: str) -> None:
    """Tell the operator something from deep inside a task's design, whose functions return only trials."""
    if (notices := _notices.get()) is not None and message not in notices:
        notices.append(message)


@contextlib.contextmanager
def gathered_notices() -> Iterator[list[str]]:
    notices: list[str] = []
    token = _notices.set(notices)
    try:
        yield notices
    finally:
        _notices.reset(token)
