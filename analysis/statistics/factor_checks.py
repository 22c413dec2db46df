"""Refusing a design whose factors cannot be told apart, in words for someone who is new to analysis of variance.

Each check raises Unsupported, whose message follows "because".
"""

import itertools
import math
from collections.abc import Sequence

import pandas as pd

from analysis.statistics.ancova import Unsupported
from analysis.statistics.cells import Cells
from analysis.statistics.factors import Factor
from analysis.statistics.natural_groups import Grouping
from conditions.errors import in_words

MOST_LEVELS = 30
MOST_CELLS = 200


def check_within(cells: Cells) -> None:
    """Refuse factors within people unless someone has trials in every cell."""
    # Column 0 is the participant, and each factor's levels follow.
    filled = cells.means.index.to_frame(index=False).set_axis(range(len(cells.within) + 1), axis=1)
    factors = dict(enumerate(cells.within, start=1))
    for column, factor in factors.items():
        _check_levels(factor)
        if filled.groupby(0)[column].nunique().max() == 1:
            raise Unsupported(
                f"{factor.name} does not vary within a participant: each has only one of its levels. To compare those "
                "people, make it a column of participants.tsv, and give it as a factor between people"
            )
    if math.prod(len(factor.levels) for factor in cells.within) > MOST_CELLS:
        raise Unsupported(f"its factors make over {MOST_CELLS} cells for each participant. Take one of them out")

    for size in range(1, len(factors) + 1):
        for columns in itertools.combinations(factors, size):
            chosen = [factors[column] for column in columns]
            combinations = filled[[0, *columns]].drop_duplicates()
            if combinations.groupby(0).size().max() < math.prod(len(factor.levels) for factor in chosen):
                raise Unsupported(_why_nobody_has_every_cell(chosen, combinations[list(columns)]))


def _check_levels(factor: Factor) -> None:
    if len(factor.levels) < 2:
        state = f"it is always '{factor.levels[0]}'" if factor.levels else "it is always empty"
        raise Unsupported(f"{factor.name} does not vary: {state}. A factor needs at least two levels to compare")
    if len(factor.levels) > MOST_LEVELS:
        raise Unsupported(
            f"{factor.name} has {len(factor.levels)} levels, and a factor has at most {MOST_LEVELS}. Add a column to "
            "the conditions file that sorts them into a few kinds"
        )
    spellings: dict[str, str] = {}
    for level in factor.levels:
        first_spelling = spellings.setdefault(level.casefold(), level)
        if first_spelling != level:
            raise Unsupported(f"{factor.name} has both '{first_spelling}' and '{level}'. Spell them alike")


def _why_nobody_has_every_cell(factors: Sequence[Factor], combinations: pd.DataFrame) -> str:
    names = in_words(factor.name for factor in factors)
    if len(factors) == 1:
        return (
            f"nobody has trials at every level of {names}. Choose the levels that everyone had, with the plan's `only`"
        )
    missing = _first_missing(factors, combinations)
    example = f"no trial has {missing}" if missing else "nobody had every combination of them"
    return (
        f"{names} are confounded: {example}. So an effect of one could not be told from an effect of another. Take "
        "one of them out"
    )


def check_between(groupings: Sequence[Grouping], participants: pd.Index) -> None:
    """Refuse factors between people unless every combination of their groups has one of these participants."""
    groups = pd.DataFrame({grouping.factor.name: grouping.group_of for grouping in groupings})
    groups = groups.reindex(participants).dropna()
    for name, group_of in groups.items():
        if group_of.nunique() < 2:
            state = f"everyone's is '{group_of.iloc[0]}'" if len(group_of) else "nobody has one"
            raise Unsupported(f"{name} does not vary: {state}. A factor needs at least two groups to compare")

    present = [Factor(name, name, tuple(group_of.unique())) for name, group_of in groups.items()]
    missing = _first_missing(present, groups) if present else ""
    if missing:
        raise Unsupported(
            f"{in_words(groups.columns)} are confounded: nobody has {missing}. So an effect of one could not be told "
            "from an effect of the other. Take one of them out"
        )


def _first_missing(factors: Sequence[Factor], rows: pd.DataFrame) -> str:
    """Word the first combination of levels that no row has, or return "" if the rows have them all."""
    present = set(rows.itertuples(index=False, name=None))
    for levels in itertools.product(*(factor.levels for factor in factors)):
        if levels not in present:
            return " with ".join(f"{factor.name} '{level}'" for factor, level in zip(factors, levels, strict=True))
    return ""
