"""One section of the report: a task under one protocol, real or simulated."""

import functools
from dataclasses import dataclass

import pandas as pd

from analysis.cohort.timepoints import in_series
from analysis.report.formatting import decimals_for
from analysis.scorer import Score
from analysis.statistics.contrasts import Comparison
from analysis.statistics.groups import numbers
from analysis.statistics.sample import Measure, Sample

NO_ARM = "no arm"
MOST_TIMEPOINTS = 6


@dataclass(frozen=True, eq=False)
class Section:
    comparison: Comparison
    measure: Measure

    @property
    def sample(self) -> Sample:
        return self.comparison.sample

    @property
    def name(self) -> str:
        return f"{self.measure.title} (simulated)" if self.sample.simulated else self.measure.title

    @functools.cached_property
    def arms(self) -> dict[str, pd.DataFrame]:
        """The runs that count, by arm."""
        runs = self.measure.runs
        arms = runs["arm"].astype(object).fillna(NO_ARM)
        return {arm: runs[arms == arm] for arm in dict.fromkeys([*self.sample.arms, NO_ARM]) if (arms == arm).any()}

    @functools.cached_property
    def timepoints(self) -> list[str]:
        return [name for name in self.sample.timepoints if len(self.measure.at(name))]

    @functools.cached_property
    def key_timepoints(self) -> list[str]:
        """Where there are many: the plan's, and of a series of days the first and last that half of its people have."""
        if len(self.timepoints) <= MOST_TIMEPOINTS and not self.measure.level:
            return self.timepoints
        named = [one.timepoint for one in self.sample.plan.written.outcomes if self.measure.is_of(one)]
        chosen = {self.sample.baseline, *named} if named else set()
        for series in in_series(self.timepoints):
            counts = {name: len(self.measure.at(name)) for name in series}
            reached = [name for name, count in counts.items() if 2 * count >= max(counts.values())]
            chosen |= {reached[0], reached[-1]}
        return [name for name in self.timepoints if name in chosen]

    def groups(self) -> dict[str, dict[str, pd.DataFrame]]:
        """The runs by key timepoint, and then by arm."""
        return {
            name: {arm: own for arm, runs in self.arms.items() if len(own := runs[runs["visit_name"] == name])}
            for name in self.key_timepoints
        }

    @functools.cached_property
    def scores(self) -> list[Score]:
        """Those with a label and a value. In training, those that show progress come first."""
        scores = (score for score in self.measure.scorer.scores if score.label and score.kind is not str)
        found = [score for score in scores if self.measure.runs[score.name].notna().any()]
        return sorted(found, key=lambda score: not score.across_days) if self.measure.level else found

    def is_constant(self, score: Score) -> bool:
        values = self.measure.runs[score.name]
        return bool(values.count() > 1 and values.nunique() == 1)

    def decimals(self, score: Score) -> int:
        """The same wherever the score is shown."""
        return decimals_for(score.name, numbers(self.measure.every[score.name]))
