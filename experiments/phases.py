"""The practice phase and the test phase, as several task scripts share them.

Both phases skip the trials that are already saved, so a resumed run goes on where it stopped.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from conditions.listing import Listable
from conditions.settings import PhaseSettings
from conditions.trial import SpokenTrial, Trial
from experiments.booth.booth import Booth
from experiments.booth.screens import timed
from experiments.task import Run

S = TypeVar("S", bound=PhaseSettings)
R = TypeVar("R", bound=Trial)  # A task's saved row.
T = TypeVar("T")  # What a task's plan holds for one trial, such as an equation or a pair of digits.


def _is_correct(row: Trial) -> bool:
    return bool(row.correct) or _is_unscored(row)


def _is_unscored(row: Trial) -> bool:
    return isinstance(row, SpokenTrial) and bool(row.unscored)


def give_practice(
    booth: Booth,
    run: Run[S, R],
    items: Sequence[T],
    present_trial: Callable[[T], R],
    *,
    saved: Sequence[R],
    passes: Callable[[R], bool] = _is_correct,
) -> None:
    """Give rounds of practice until the participant passes a round, or has had `practice_rounds` of them.

    Args:
        booth: The run's booth.
        run: The run. Its text needs `practice_title`, `practice_body` and `practice_again`.
        items: The trials of every round that might be needed, one round after another.
        present_trial: Presents one item, with any feedback, and returns the row that it recorded.
        saved: The rows so far. A task with practice before each block gives only this block's rows.
        passes: Whether a row counts towards `practice_pass_pct`. By default, a right answer does.
    """
    settings = run.settings
    round_length = len(items) // settings.practice_rounds
    if round_length == 0:
        return

    rows = [row for row in saved if row.phase == "practice"]
    with booth.practice():
        for start in range(0, len(items), round_length):
            end = start + round_length
            remaining = items[len(rows) : end]
            if remaining:
                _announce_practice(booth, run, len(remaining), is_first_round=start == 0)
            for item in remaining:
                rows.append(present_trial(item))

            passed = sum(passes(row) for row in rows[start:end])
            if 100 * passed >= settings.practice_pass_pct * round_length:
                return


def _announce_practice(booth: Booth, run: Run[S, Any], trial_count: int, is_first_round: bool) -> None:
    text = run.text
    if not is_first_round:
        booth.page(text("practice_title"), text("practice_again", count=trial_count))
    elif not run.settings.short_instructions:
        booth.page(text("practice_title"), text("practice_body", count=trial_count))


def show_feedback(booth: Booth, row: R, ms: int, too_slow: bool = False) -> R:
    """Show for `ms` milliseconds whether the answer in `row` was right, wrong or too slow. Return the row.

    A spoken answer that nobody has entered gets no feedback.
    """
    if _is_unscored(row):
        return row
    verdict = booth.layout.verdict(bool(row.correct), too_slow)
    booth.show(timed("feedback", *verdict, ms=ms), after=row)
    return row


def count_test_rows(rows: Sequence[Trial]) -> int:
    """Count the rows that are not practice."""
    return sum(row.phase == "test" for row in rows)


def remaining_test_trials(
    booth: Booth, run: Run[S, Any], items: Sequence[T], *, saved: Sequence[Trial], how: str
) -> Iterator[T]:
    """Yield each test trial that is still to do, and show the opening page, countdowns and rests as they fall due.

    Args:
        booth: The run's booth.
        run: The run. Its text needs `test_title` and `test_body`.
        items: All the test trials, in order.
        saved: The rows so far. A task that calls this for each block gives only this block's rows.
        how: A sentence on how to answer, for the opening page.

    Example:
        for pair in remaining_test_trials(booth, run, plan.test, saved=run.saved, how=how):
            present_trial(booth, run, pair)
    """
    settings = run.settings
    text = run.text
    done = count_test_rows(saved)
    if done < len(items):
        booth.page(text("test_title"), text("test_body", count=len(items) - done, how=how))
        booth.countdown(settings.countdown_s)

    after_a_rest = _indices_after_a_rest(items, settings.rest_every)
    for index in range(done, len(items)):
        follows_opening_page = index == done
        if index in after_a_rest and not follows_opening_page:
            booth.rest()
            booth.countdown(settings.countdown_s)
        yield items[index]


def _indices_after_a_rest(items: Sequence[object], rest_every: int) -> set[int]:
    """Find the trials that a rest comes before: the first of each block, and then one in every `rest_every`."""
    indices: set[int] = set()
    start = 0
    for _, block in itertools.groupby(items, key=_block_in_conditions_file):
        end = start + len(list(block))
        indices.add(start)
        if rest_every:
            indices.update(range(start, end, rest_every))
        start = end
    return indices


def _block_in_conditions_file(item: object) -> int | None:
    return item.listing.block if isinstance(item, Listable) else None
