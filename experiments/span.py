"""The procedure that digit span and block span share.

Each direction, forward or backward, has its instructions, practice with feedback, and then test trials until the
task's rule ends it. A task supplies the function that presents one sequence and takes the answer.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from conditions.span.design import Series, SpanPlan, outcomes_so_far
from conditions.span.row import SEPARATOR, Row
from conditions.span.settings import SpanSettings
from experiments.booth.booth import Answer, Booth
from experiments.booth.screens import timed
from experiments.phases import show_feedback
from experiments.task import Run

S = TypeVar("S", bound=SpanSettings)
PresentAndAsk = Callable[[Series], Answer[Any]]

RECALL_CODES = {"recall/forward": 41, "recall/backward": 42}


def run_directions(booth: Booth, run: Run[S, Row], plan: SpanPlan[S], present_and_ask: PresentAndAsk) -> None:
    """Run each direction that is not over yet."""
    text = run.text
    for direction in run.settings.directions:
        if next_test_length(run, plan, direction) is None:  # It was finished before a break.
            continue
        title = text(f"{direction}_title")
        instructions = text(f"{direction}_body")
        if needs_practice(run, direction):
            booth.page(title, f"{instructions}\n\n{text('practice_body')}")
            practise(booth, run, plan, present_and_ask, direction)
            booth.page(text("test_title"), text("test_body"))
        else:
            booth.page(title, f"{instructions}\n\n{text('test_body')}")

        while length := next_test_length(run, plan, direction):
            row = run_trial(booth, run, plan, present_and_ask, direction, length, is_practice=False)
            if row is not None:
                booth.show(timed("blank", ms=run.settings.blank_after_ms), after=row)


def practise(booth: Booth, run: Run[S, Row], plan: SpanPlan[S], present_and_ask: PresentAndAsk, direction: str) -> None:
    """Give the practice trials that are left in a direction, each with its verdict."""
    settings = run.settings
    with booth.practice():
        while needs_practice(run, direction):
            row = run_trial(booth, run, plan, present_and_ask, direction, settings.practice_length, is_practice=True)
            if row is not None:
                show_feedback(booth, row, settings.feedback_ms)


def run_trial(
    booth: Booth,
    run: Run[S, Row],
    plan: SpanPlan[S],
    present_and_ask: PresentAndAsk,
    direction: str,
    length: int,
    *,
    is_practice: bool,
) -> Row | None:
    """Present a new sequence and record the answer.

    A sequence that is interrupted is never shown again. It leaves no row, and None is returned.
    """
    series = plan.series(direction, length, len(run.saved), run.attempt, booth.voided)
    with booth.voiding():
        answer = present_and_ask(series)
        outcomes = [*outcomes_so_far(run.saved, direction), bool(answer.correct)]
        row = Row(
            direction=direction,
            length=length,
            presented=join_items(series.items),
            recalled=join_items(answer.value) if answer.value else None,
            submit_ms=answer.submit_ms,
            ends_direction=not is_practice and plan.next_length(direction, outcomes) is None,
        )
        return booth.record(row, answer)
    return None


def needs_practice(run: Run[S, Row], direction: str) -> bool:
    """Say whether a direction has practice trials left."""
    return len(outcomes_so_far(run.saved, direction, "practice")) < run.settings.practice_trials


def next_test_length(run: Run[S, Row], plan: SpanPlan[S], direction: str) -> int | None:
    """Return the length of a direction's next test sequence, or None once the direction is over."""
    return plan.next_length(direction, outcomes_so_far(run.saved, direction))


def join_items(items: Iterable[int]) -> str:
    """Write a sequence as it is saved, such as 4|7|2."""
    return SEPARATOR.join(str(item) for item in items)
