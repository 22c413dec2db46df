"""One section of the report: a task under one protocol, real or simulated."""

import functools
from dataclasses import dataclass

import pandas as pd

from analysis.cohort.timepoints import in_series
from analysis.report.formatting import decimals_for
from analysis.scorer import Score
from analysis.statistics.contrasts import Comparison
from analysis.statistics.descriptives import numbers
from analysis.statistics.sample import Measure, Sample

NO_ARM = "no arm"
MOST_TIMEPOINTS = 6


@dataclass(frozen=True, eq=False)
class Section:
    """Selects the runs, timepoints and scores that the report shows for one task under one protocol."""

    comparison: Comparison
    measure: Measure

    @property
    def sample(self) -> Sample:
        return self.comparison.sample

    @property
    def name(self) -> str:
        """Return the section's title, marked if its runs are simulated."""
        return f"{self.measure.title} (simulated)" if self.sample.simulated else self.measure.title

    @functools.cached_property
    def runs_by_arm(self) -> dict[str, pd.DataFrame]:
        """Return the runs that count, for each arm that has any. Runs from outside the study come last."""
        runs = self.measure.runs
        arm_of_run = runs["arm"].astype(object).fillna(NO_ARM)
        by_arm = {arm: runs[arm_of_run == arm] for arm in [*self.sample.arms, NO_ARM]}
        return {arm: arm_runs for arm, arm_runs in by_arm.items() if len(arm_runs)}

    @property
    def arms(self) -> list[str]:
        """List the arms that have a run that counts."""
        return list(self.runs_by_arm)

    @functools.cached_property
    def timepoints(self) -> list[str]:
        """List the timepoints that have a run that counts."""
        return [timepoint for timepoint in self.sample.timepoints if len(self.measure.runs_at(timepoint))]

    @functools.cached_property
    def key_timepoints(self) -> list[str]:
        """List the timepoints that get a column or a panel of their own.

        If there are many, or the task adapts, these are only the timepoints that the analysis plan names, and the first
        and the last day of each series that at least half of its participants reached.
        """
        if len(self.timepoints) <= MOST_TIMEPOINTS and not self.measure.level:
            return self.timepoints
        planned = [outcome.timepoint for outcome in self.sample.plan.written.outcomes if self.measure.is_of(outcome)]
        chosen = {self.sample.baseline, *planned} if planned else set()
        for series in in_series(self.timepoints):
            run_counts = {timepoint: len(self.measure.runs_at(timepoint)) for timepoint in series}
            half = max(run_counts.values()) / 2
            reached = [timepoint for timepoint in series if run_counts[timepoint] >= half]
            chosen.update([reached[0], reached[-1]])
        return [timepoint for timepoint in self.timepoints if timepoint in chosen]

    def runs_by_timepoint_and_arm(self) -> dict[str, dict[str, pd.DataFrame]]:
        """Return the runs that count by key timepoint, and then by each arm that has runs at that timepoint."""
        groups: dict[str, dict[str, pd.DataFrame]] = {}
        for timepoint in self.key_timepoints:
            groups[timepoint] = {}
            for arm, arm_runs in self.runs_by_arm.items():
                runs = arm_runs[arm_runs["visit_name"] == timepoint]
                if len(runs):
                    groups[timepoint][arm] = runs
        return groups

    @functools.cached_property
    def scores(self) -> list[Score]:
        """List the numeric scores that have a label and a value. In training, those that show progress come first."""
        labelled = [score for score in self.measure.scorer.scores if score.label and score.kind is not str]
        scores = [score for score in labelled if self.measure.runs[score.name].notna().any()]
        if self.measure.level:
            scores.sort(key=lambda score: not score.across_days)
        return scores

    @functools.cached_property
    def varying_scores(self) -> list[Score]:
        """List the scores, without those that are the same in each of several runs."""
        return [score for score in self.scores if not self._is_constant(score)]

    def _is_constant(self, score: Score) -> bool:
        values = self.measure.runs[score.name]
        return bool(values.count() > 1 and values.nunique() == 1)

    def decimals(self, score: Score) -> int:
        """Return how many decimals a score has, which is the same wherever it is shown."""
        return decimals_for(score.name, numbers(self.measure.all_runs[score.name]))
