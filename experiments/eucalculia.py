"""What the two Eucalculia modes share: the masked flash, the feedback, and going on from earlier days' training."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from conditions.eucalculia.drawing import MASK_VARIANTS, Mask, Quantity
from conditions.eucalculia.progress import Progress
from conditions.eucalculia.row import FlashRow
from conditions.eucalculia.settings import FlashSettings
from experiments.booth.booth import Booth
from experiments.booth.layout import FIXATION
from experiments.booth.screens import Figure, Screen, Text, timed
from experiments.task import Run

S = TypeVar("S", bound=FlashSettings)
R = TypeVar("R", bound=FlashRow)
P = TypeVar("P", bound=Progress[Any, Any])
EarlierRuns = Sequence[tuple[S, Sequence[R]]]  # Each run's settings and rows.

PAIR_GAP = 0.08  # Between two quantities, as a share of the window's height.


def place_quantities(quantities: Sequence[Quantity], size: float, y: float = 0) -> list[Figure]:
    """Put one quantity at the centre, or two side by side."""
    middle_index = (len(quantities) - 1) / 2
    return [
        Figure(quantity, size, x=(index - middle_index) * (size + PAIR_GAP), y=y)
        for index, quantity in enumerate(quantities)
    ]


def masks_over(figures: Sequence[Figure], seed: int) -> list[Figure]:
    """Make a mask in the place of each figure. The masks of a pair differ."""
    return [
        Figure(Mask((seed + index) % MASK_VARIANTS), figure.size, figure.x, figure.y)
        for index, figure in enumerate(figures)
    ]


def masked_flash(
    settings: FlashSettings,
    quantities: Sequence[Quantity],
    *,
    size: float,
    exposure_ms: int,
    code: int,
    listen: bool,
) -> list[Screen]:
    """Make the screens of a flash: the cross, the quantities and the mask. `listen` counts answers from the flash."""
    figures = place_quantities(quantities, size)
    return [
        timed("fixation", FIXATION, ms=settings.fixation_ms),
        timed("stimulus", *figures, ms=exposure_ms, trigger=code, listen=listen, lit=True),
        timed("mask", *masks_over(figures, quantities[0].seed), ms=settings.mask_ms),
    ]


def give_instructions(booth: Booth, run: Run[S, R], instructions: str) -> None:
    """Show the first page. Where the level can rise, the page also gives the training day and the level."""
    paragraphs = [instructions]
    if run.settings.adapts:
        paragraphs += run.notes
    booth.page(run.text("title"), "\n\n".join(paragraphs))


def give_feedback(booth: Booth, run: Run[S, R], row: R, review: str, illustration: Sequence[Figure]) -> None:
    """Show a self-paced review after a wrong answer, if reviews are on. Otherwise say briefly if it was right."""
    if run.settings.review and not row.correct:
        booth.page(run.text("review_title"), review, illustration, after=row)
    else:
        verdict = "right" if row.correct else "wrong"  # Each names both a string and a colour.
        word = Text(run.text(verdict), size=0.04, colour=verdict, bold=True)
        booth.show(timed("feedback", word, ms=run.settings.feedback_ms), after=row)


def plan_from_history(run: Run[S, R], plan_after: Callable[[EarlierRuns[S, R]], P]) -> P:
    """Make a plan that goes on from the participant's earlier training. An assessment ignores that training.

    The day and the level are added to `run.notes`, for the operator's console and the first page.
    """
    if not run.settings.training:
        return plan_after([])
    earlier = run.history.read(lambda settings: settings.training)
    plan = plan_after(earlier.runs)
    if earlier.by_session is not None:
        # The clock and the session numbers disagree on the order of the runs. The true order is the one whose replay
        # gives the levels and exposures that were really shown.
        plan_by_session = plan_after(earlier.by_session)
        if plan_by_session.mismatched_rows < plan.mismatched_rows:
            plan = plan_by_session
    run.notes.append(run.text("training_day", day=earlier.day, level=plan.level))
    return plan
