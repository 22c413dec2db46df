"""Practice and then test trials, as the tasks of the number check present them. Both go on where a break left them."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from conditions.listing import Listable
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


def give_verdict(booth: Booth, row: R, ms: int, too_slow: bool = False) -> R:
    booth.show(timed("feedback", *booth.layout.verdict(bool(row.correct), too_slow), ms=ms), after=row)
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
    rests = set(_rests(items, settings.rest_every))
    for index in range(done, len(items)):
        if index > done and index in rests:
            booth.rest()
            booth.countdown(settings.countdown_s)
        yield index, items[index]


def _rests(items: Sequence[object], rest_every: int) -> Iterator[int]:
    """The indices that a rest comes before: the start of a conditions file's block, and so many trials on from it."""
    start = 0
    for _, block in itertools.groupby(items, lambda item: item.listing.block if isinstance(item, Listable) else None):
        end = start + len(list(block))
        yield from range(start, end, rest_every or end)
        start = end
