"""The analyses of variance that the plan and the options ask for, with their follow-up comparisons."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from analysis.runs import Array
from analysis.scorer import Score
from analysis.statistics.ancova import Unsupported
from analysis.statistics.anova import AnovaEffect, CellMeans, analyse_variance
from analysis.statistics.cells import RUN_FACTORS, Cells, RunSet, build_cells
from analysis.statistics.factor_checks import check_between, check_within
from analysis.statistics.factors import Factor
from analysis.statistics.follow_ups import FollowUp, follow_up
from analysis.statistics.natural_groups import Grouping
from analysis.statistics.sample import Sample
from analysis.statistics.t_tests import ALPHA
from conditions.errors import in_words
from conditions.study.analysis_plan import AnovaDesign

FEWEST_PEOPLE = 3
FEWEST_PER_GROUP = 2  # A group of one is a single case, or a slip in participants.tsv.
UNEQUAL_FROM = 1.5  # A ratio of the groups' sizes, and of their SDs.


@dataclass(frozen=True, eq=False)
class MeasureAnova:
    """Holds the analysis of one measure, such as the mean time, or the reason why there is none."""

    score: Score
    why_none: str = ""  # Words that follow "because".
    factors: Mapping[str, Factor] = field(default_factory=dict)  # With only the levels that have this measure.
    cell_means: CellMeans | None = None
    with_empty_cell: Sequence[str] = ()  # The participants who were left out for that reason.
    without_group: Sequence[str] = ()
    effects: Sequence[AnovaEffect] = ()
    follow_ups: Sequence[FollowUp] = ()  # Of the significant effects.

    @property
    def is_too_lenient(self) -> bool:
        """Tell whether a small group varies more than a large one, which makes F significant too often."""
        if not self.cell_means:
            return False
        sizes = self.cell_means.group_sizes
        sds = self.cell_means.group_sds
        is_small = UNEQUAL_FROM * sizes <= sizes.max()
        return bool((sds[is_small] >= UNEQUAL_FROM * sds[sizes.argmax()]).any())


@dataclass(frozen=True, eq=False)
class Anova:
    """Holds one design's analysis of one set of runs."""

    number: int  # The design's place among all that were asked for, from 1.
    cells: Cells
    groupings: Sequence[Grouping]
    measures: Sequence[MeasureAnova]

    @property
    def factors(self) -> list[Factor]:
        """List the factors within people, and then those between."""
        return [*self.cells.within, *(grouping.factor for grouping in self.groupings)]


def analyse_runs(
    sample: Sample, run_set: RunSet, design: AnovaDesign, number: int, groupings: Sequence[Grouping]
) -> Anova:
    """Make a design's analysis of a set of runs. Raise Unsupported if its factors do not allow one."""
    cells = build_cells(sample, run_set, design)
    participants = pd.Index(run_set.runs["participant"].unique(), dtype=object)
    if len(participants) >= FEWEST_PEOPLE:  # With fewer, the study has only begun, and each measure says so.
        check_within(cells)
        check_between(groupings, participants)
    if not cells.measures:
        raise Unsupported("none of its trials has both a level of every factor and a time or an accuracy")
    measures = []
    for score in cells.measures:
        try:
            measures.append(_analyse_measure(cells, score, groupings))
        except Unsupported as refusal:
            measures.append(MeasureAnova(score, why_none=str(refusal)))
    return Anova(number, cells, groupings, measures)


def _analyse_measure(cells: Cells, score: Score, groupings: Sequence[Grouping]) -> MeasureAnova:
    everyone = cells.means.index.unique(0)
    _check_enough(len(everyone))
    values = cells.means[score.name].dropna()
    within = _levels_with_values(cells.within, values)
    by_participant = _one_row_each(values, within).reindex(everyone)
    has_every_cell = by_participant.notna().all(axis=1)

    groups = pd.DataFrame({grouping.factor.name: grouping.group_of for grouping in groupings}).reindex(everyone)
    has_group = groups.notna().all(axis=1)
    between = [_with_levels(grouping.factor, groups[grouping.factor.name]) for grouping in groupings]
    is_analysed = has_every_cell & has_group
    cell_means = CellMeans(
        values=by_participant[is_analysed].to_numpy(dtype=float),
        group_of_row=_group_numbers(groups[is_analysed], between),
        within={factor.name: factor.levels for factor in within},
        between={factor.name: factor.levels for factor in between},
    )
    _check_enough(len(cell_means.values))

    effects = analyse_variance(cell_means)
    if all(np.isnan(effect.f) for effect in effects):
        raise Unsupported("it does not differ from one participant to another")
    follow_ups = []
    for effect in effects:
        if effect.p < ALPHA:
            follow_ups += follow_up(cell_means, effect.factors)
    return MeasureAnova(
        score,
        factors={factor.name: factor for factor in (*within, *between)},
        cell_means=cell_means,
        with_empty_cell=list(everyone[~has_every_cell]),
        without_group=list(everyone[has_every_cell & ~has_group]),
        effects=effects,
        follow_ups=follow_ups,
    )


def _check_enough(count: int) -> None:
    if count < FEWEST_PEOPLE:
        raise Unsupported(f"it needs {FEWEST_PEOPLE} participants with a value in every cell, and has {count}")


def _with_levels(factor: Factor, present: pd.Series | pd.Index) -> Factor:
    levels = set(present)
    return replace(factor, levels=tuple(level for level in factor.levels if level in levels))


def _levels_with_values(factors: Sequence[Factor], values: pd.Series) -> list[Factor]:
    """Drop a level at which the measure cannot exist, such as the time of a trial that needs no answer."""
    kept = []
    for position, factor in enumerate(factors, start=1):
        factor = _with_levels(factor, values.index.unique(position))
        if len(factor.levels) < 2:
            kind = "visits or steps" if factor.name in RUN_FACTORS else f"levels of {factor.name}"
            raise Unsupported(f"it has values at fewer than two {kind}")
        kept.append(factor)
    return kept


def _one_row_each(values: pd.Series, within: Sequence[Factor]) -> pd.DataFrame:
    """Give each participant a row, with the cells in the order that CellMeans needs."""
    participants = values.index.unique(0)
    if not within:
        return values.to_frame()
    every_cell = pd.MultiIndex.from_product([participants, *(factor.levels for factor in within)])
    return pd.DataFrame(values.reindex(every_cell).to_numpy().reshape(len(participants), -1), participants)


def _group_numbers(groups: pd.DataFrame, between: Sequence[Factor]) -> Array:
    """Number each participant's group as CellMeans needs, and refuse a group that is too small."""
    if not between:
        return np.zeros(len(groups), dtype=int)
    every_group = list(itertools.product(*(factor.levels for factor in between)))
    numbers = np.array([every_group.index(group) for group in groups.itertuples(index=False, name=None)], dtype=int)
    for number, group in enumerate(every_group):
        size = int((numbers == number).sum())
        if size < FEWEST_PER_GROUP:
            name = in_words(f"'{level}'" for level in group)
            raise Unsupported(
                f"the group {name} has {size} with a value in every cell, and needs {FEWEST_PER_GROUP}. Check its "
                "spelling in participants.tsv. One person is tested as a case"
            )
    return numbers
