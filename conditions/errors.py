"""The one expected error, and help in wording it."""

import difflib
import os
from collections.abc import Iterable


class NumboothError(Exception):
    """Input that cannot be used. The message names the cause and is shown without a traceback."""


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that offers the valid name closest to a mistyped one."""
    options = list(valid)
    close = difflib.get_close_matches(name, options, n=1, cutoff=0.4)
    return f"Did you mean '{close[0]}'?" if close else f"Choose from: {', '.join(options)}."


def reason(error: Exception) -> str:
    """An operating system error's cause, without its number."""
    number = getattr(error, "errno", None)
    # pyserial puts the port's name and a second copy of the error into its own text.
    return os.strerror(number) if isinstance(number, int) else str(error).rstrip(".")


def counted_as(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"
