"""A progress bar for long jobs, on standard error."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

T = TypeVar("T")


def track(items: Sequence[T], description: str, show: bool = True) -> Iterable[T]:
    if not show or len(items) < 2:
        return items
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True)
    visible = console.is_terminal or console.is_jupyter
    return rich.progress.track(items, description, console=console, transient=True) if visible else items
