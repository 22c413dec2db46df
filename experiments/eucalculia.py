"""The parts of a trial that the two Eucalculia modes share."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from conditions.eucalculia.drawing import MASK_VARIANTS, Mask, Quantity
from conditions.eucalculia.progress import Progress
from conditions.eucalculia.settings import FlashRow, FlashSettings
from experiments.booth.booth import Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Figure, Screen, Text, timed
from experiments.task import Run

S = TypeVar("S", bound=FlashSettings)
R = TypeVar("R", bound=FlashRow)
P = TypeVar("P", bound=Progress[Any, Any])
PAIR_GAP = 0.08


def figures(quantities: Sequence[Quantity], size: float, y: float = 0) -> list[Figure]:
    """One quantity at the centre, or two side by side."""
    middle = (len(quantities) - 1) / 2
    return [Figure(one, size, (at - middle) * (size + PAIR_GAP), y) for at, one in enumerate(quantities)]


def masks(shown: Sequence[Figure], seed: int) -> list[Figure]:
    return [Figure(Mask((seed + at) % MASK_VARIANTS), one.size, one.x, one.y) for at, one in enumerate(shown)]


def masked_flash(
    settings: FlashSettings,
    quantities: Sequence[Quantity],
    *,
    size: float,
    exposure_ms: int,
    code: int,
    listen: bool,
) -> list[Screen]:
    shown = figures(quantities, size)
    return [
        timed("fixation", FIXATION, ms=settings.fixation_ms),
        timed("stimulus", *shown, ms=exposure_ms, trigger=code, listen=listen, lit=True),
        timed("mask", *masks(shown, quantities[0].seed), ms=settings.mask_ms),
    ]


def feedback(booth: Booth, run: Run[S, R], row: R, review: str, illustration: Sequence[Figure]) -> None:
    """Brief after a right answer; self-paced, with the stimuli, after a wrong one."""
    settings, text = run.settings, run.text
    if settings.review and not row.correct:
        booth.page(text("review_title"), review, illustration, after=row)
    else:
        name = "right" if row.correct else "wrong"
        booth.show(
            timed("feedback", Text(text(name), size=0.04, colour=name, bold=True), ms=settings.feedback_ms),
            after=row,
        )


def plan_from_history(run: Run[S, R], make_plan: Callable[[Sequence[tuple[S, Sequence[R]]]], P]) -> P:
    """What was found goes to the operator's console and onto the first page."""
    if not run.settings.training:
        return make_plan([])
    earlier = run.history.read(lambda settings: settings.training)
    # The true order is the one whose replay gives the levels and exposures that were really shown.
    plans = [make_plan(runs) for runs in (earlier.runs, earlier.by_session) if runs is not None]
    plan = min(plans, key=lambda plan: plan.surprises)
    run.notes.append(run.text("training_day", day=earlier.day, level=plan.level))
    return plan


def introduce(booth: Booth, run: Run[S, R], body: str) -> None:
    """With the day and level, unless the level can never rise."""
    booth.page(run.text("title"), "\n\n".join([body, *(run.notes if run.settings.adapts else [])]))
