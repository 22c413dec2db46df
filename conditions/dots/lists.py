"""Dot comparison from a conditions file.

A row gives the two numbers. Size and Spacing are then drawn as usual, unless the row gives the areas and hulls too.
The dots are laid out afresh each time that a row comes.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from conditions.columns import column
from conditions.dots.arrays import DENSEST, LARGEST_HULL, DotArray
from conditions.dots.design import Pair, Plan, array_as_saved, arrays_with_cues, draw_cue_ratios, draw_practice
from conditions.dots.settings import FEWEST_DOTS, LARGEST_RATIO, MOST_DOTS, Settings
from conditions.errors import NumboothError
from conditions.listing import Listable, ListRules, TrialList
from conditions.seeds import SEED_LIMIT, stream


@dataclass(frozen=True, kw_only=True)
class ListedPair(Listable):
    """Declares the columns that this task reads from a conditions file."""

    n_left: int = column("Dots on the left.", "needed", minimum=FEWEST_DOTS)
    n_right: int = column("Dots on the right.", "needed", minimum=FEWEST_DOTS)
    area_left: float | None = column("The left dots' total area, as a share of the field.", default=None)
    area_right: float | None = column("The same on the right.", default=None)
    hull_left: float | None = column("The area of the left dots' convex hull, in the same unit.", default=None)
    hull_right: float | None = column("The same on the right.", default=None)

    @property
    def ratio(self) -> float:
        """Return the larger number over the smaller."""
        return max(self.n_left, self.n_right) / min(self.n_left, self.n_right)

    @property
    def has_more_on_left(self) -> bool:
        """Say whether the left side is the right answer."""
        return self.n_left > self.n_right

    @property
    def areas_and_hulls(self) -> list[float]:
        """List those of the four optional cells that are filled in."""
        cells = (self.area_left, self.area_right, self.hull_left, self.hull_right)
        return [cell for cell in cells if cell is not None]


RULES = ListRules(
    row=ListedPair,
    timings=lambda settings: ("fixation_ms", "exposure_ms", "feedback_ms"),  # The timings that a row can set.
    # If every row brings its trigger code, the task sends none of its own. Otherwise it may send any (None).
    own_codes=lambda settings, without_trigger: None if without_trigger else (),
    drawing_settings=("trials",),
    practice_setting="practice_trials",
)


def plan_from_list(listed: TrialList[ListedPair], settings: Settings, seed: int) -> Plan:
    """Order the rows of a conditions file and make their arrays, or refuse a row that cannot be drawn."""
    for row in listed.items:
        _check_row(row, listed)
    rng = stream(seed, "test")
    same_side_limit = (lambda row: row.has_more_on_left, settings.max_in_a_row)
    test = _pairs_for(listed.test_order(rng, [same_side_limit]), listed, settings, rng)

    rng = stream(seed, "practice")
    if listed.has_phase:
        practice = _pairs_for(listed.practice_order(rng, settings.practice_rounds), listed, settings, rng)
    else:
        practice = draw_practice(settings, rng)
    return Plan(tuple(practice), tuple(test))


def _check_row(row: ListedPair, listed: TrialList[ListedPair]) -> None:
    if row.n_left == row.n_right:
        raise listed.refusal(row, f"both sides have {row.n_left} dots, so neither has more")
    if max(row.n_left, row.n_right) > MOST_DOTS or row.ratio > LARGEST_RATIO:
        raise listed.refusal(row, f"a side has at most {MOST_DOTS} dots, and {LARGEST_RATIO} times those of the other")
    if len(row.areas_and_hulls) not in (0, 4):
        raise listed.refusal(row, "give all of area_left, area_right, hull_left and hull_right, or none of them")


def _pairs_for(
    rows: Sequence[ListedPair], listed: TrialList[ListedPair], settings: Settings, rng: Random
) -> list[Pair]:
    """Make the pair of each row, in the rows' order."""
    # The cues are spread evenly within each side's rows, so that neither cue predicts the answer.
    row_count_by_side = Counter(row.has_more_on_left for row in rows)
    cues_by_side = {side: draw_cue_ratios(settings, count, rng) for side, count in row_count_by_side.items()}
    largest_ratio = max(row.ratio for row in listed.items)

    pairs = []
    for row in rows:
        cue_ratios = cues_by_side[row.has_more_on_left].pop()
        seed = rng.randrange(SEED_LIMIT)
        if row.areas_and_hulls:
            left, right = _arrays_as_given(row, listed, seed)
        else:
            left, right = arrays_with_cues((row.n_left, row.n_right), cue_ratios, settings, largest_ratio, seed)
        pairs.append(Pair(left, right, round(row.ratio, 3), listing=row.listing))
    return pairs


def _arrays_as_given(row: ListedPair, listed: TrialList[ListedPair], seed: int) -> tuple[DotArray, DotArray]:
    """Make the arrays of a row that gives its areas and hulls. They are laid out now, to see that it can be done."""
    area_left, area_right, hull_left, hull_right = row.areas_and_hulls
    left = array_as_saved(row.n_left, area_left, hull_left, seed)
    right = array_as_saved(row.n_right, area_right, hull_right, seed + 1)
    for array in (left, right):
        if not _can_be_laid_out(array):
            raise listed.refusal(
                row,
                f"{array.count} dots with the area {array.area:g} and the hull {array.hull:g} cannot be laid out. Both "
                f"are shares of the field. A hull up to {LARGEST_HULL} and an area up to {DENSEST} of it always work",
            )
    return left, right


def _can_be_laid_out(array: DotArray) -> bool:
    if not 0 < array.area < array.hull < 1:
        return False
    try:
        array.marks()
    except NumboothError:
        return False
    return True
