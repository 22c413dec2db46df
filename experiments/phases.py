"""Practice and then test trials, as the tasks of the number check present them. Both go on where a break left them."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from conditions.settings import PhaseSettings
from conditions.trial import Trial
from experiments.booth.booth import Booth
from experiments.booth.screens import timed
from experiments.task import Run

S = TypeVar("S", bound=PhaseSettings)
R = TypeVar("R", bound=Trial)
T = TypeVar("T")


def practise(
    booth: Booth,
    run: Run[S, R],
    items: Sequence[T],
    trial: Callable[[T], R],
    *,
    saved: Sequence[R],
    passes: Callable[[R], bool] = lambda row: bool(row.correct),
) -> None:
    """Round after round, until one is passed. `items` holds every round that might be needed, one after another."""
    settings, text = run.settings, run.text
    size = len(items) // settings.practice_rounds
    rows = [row for row in saved if row.phase == "practice"]
    with booth.practice():
        for start in range(0, len(items), size or 1):
            left = items[len(rows) : start + size]
            if left and (start or not settings.short_instructions):
                booth.page(
                    text("practice_title"), text("practice_again" if start else "practice_body", count=len(left))
                )
            rows += [trial(item) for item in left]
            if 100 * sum(map(passes, rows[start : start + size])) >= settings.practice_pass_pct * size:
                return


def give_verdict(booth: Booth, row: R, ms: int) -> R:
    booth.show(timed("feedback", *booth.layout.verdict(bool(row.correct)), ms=ms), after=row)
    return row


def still_to_test(
    booth: Booth, run: Run[S, Any], items: Sequence[T], *, saved: Sequence[Trial], how: str = ""
) -> Iterator[tuple[int, T]]:
    """Each item that is left, with its index. The opening page, countdowns and rests come in between."""
    settings, text = run.settings, run.text
    done = sum(row.phase == "test" for row in saved)
    if done < len(items):
        booth.page(text("test_title"), text("test_body", count=len(items) - done, how=how))
        booth.countdown(settings.countdown_s)
    for index in range(done, len(items)):
        if settings.rest_every and index > done and index % settings.rest_every == 0:
            booth.rest()
            booth.countdown(settings.countdown_s)
        yield index, items[index]
