"""The error that Numbooth expects, help in wording its messages, and notices for the operator."""

import contextlib
import difflib
import os
from collections.abc import Iterable, Iterator
from contextvars import ContextVar


class NumboothError(Exception):
    """Input that cannot be used, such as a design that is impossible.

    The operator sees the message without a traceback. Raise it in a task's plan, and the run is refused before the
    window opens.

    Args:
        message: Whole sentences that name the cause, and say what to do about it.

    Example:
        if settings.trials % 2:
            raise NumboothError(f"trials is {settings.trials}, but half must be odd digits. Choose an even number.")
    """


class TaskMistake(NumboothError):
    """A mistake in a task's code, as opposed to its input. For a lab's task, it is shown with the file and line."""


def closest(name: str, valid: Iterable[str], likeness: float = 0.6) -> str | None:
    """Return the valid name that is most like a mistyped name, or None if none reaches `likeness` (from 0 to 1)."""
    matches = difflib.get_close_matches(name, sorted(valid), n=1, cutoff=likeness)
    return matches[0] if matches else None


def did_you_mean(name: str, valid: Iterable[str]) -> str:
    """Return a sentence that offers the valid name that was probably meant, or else lists all the valid names."""
    options = list(dict.fromkeys(valid))
    meant = closest(name, options)
    if meant:
        return f"Did you mean '{meant}'?"
    return f"Choose from: {', '.join(options)}."


def cause_of(error: Exception) -> str:
    """Return the cause of an operating system's error in words, without its number or a full stop."""
    error_number = getattr(error, "errno", None)
    if isinstance(error_number, int):
        # Not the error's own text, into which pyserial puts the port's name and a second copy of the error.
        return os.strerror(error_number)
    return str(error).rstrip(".")


def counted_as(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 trial" or "3 trials"."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def in_words(items: Iterable[object]) -> str:
    """Join one or more items for a sentence, such as "a, b and c". Names stay as the lab spells them."""
    *leading, last = [str(item) for item in items]
    if not leading:
        return last
    return f"{', '.join(leading)} and {last}"


_notices: ContextVar[list[str] | None] = ContextVar("notices", default=None)


def notify(message: str) -> None:
    """Tell the operator something from deep inside a task's design, whose functions return only trials.

    The message is kept, once, by the `gathered_notices` block around the call. Outside such a block it is dropped.
    """
    notices = _notices.get()
    if notices is not None and message not in notices:
        notices.append(message)


@contextlib.contextmanager
def gathered_notices() -> Iterator[list[str]]:
    """Yield a list that collects every message given to `notify` inside the block."""
    notices: list[str] = []
    token = _notices.set(notices)
    try:
        yield notices
    finally:
        _notices.reset(token)


def missing_booth_message(library: str) -> str:
    """Say how to get a library that is not part of an installation for analysis only."""
    return f"This command needs {library}, which is not installed. In Numbooth's folder, run: python run.py install"
