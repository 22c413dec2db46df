"""A progress bar for long jobs, on standard error."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def track(items: Sequence[T], description: str, show: bool = True) -> Iterable[T]:
    """Return the items, to be looped over. In a terminal or a notebook, a bar shows how far the loop has come."""
    if not show or len(items) < 2:
        return items
    # Imported here, so that a command with no bar starts sooner.
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    if not (console.is_terminal or console.is_jupyter):
        return items
    return rich.progress.track(items, description, console=console, transient=True)
