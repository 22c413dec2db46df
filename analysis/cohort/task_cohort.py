"""One task's runs after the decision of who counts: each run's own scores, and the scores that count."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.cohort.rules import Rules
from analysis.runs import Array, Runs
from analysis.scorer import Score, Scorer
from analysis.scoring.summary_columns import TRIAL_VERDICT, VERDICT, breakdown_columns, summary_columns
from analysis.summary import Scored, checked_scores, typed
from conditions.study.lab_code import mistakes_named


@dataclass(frozen=True, eq=False)
class TaskCohort:
    scored: Scored
    # A row for each run: its own summary, its verdict, and its place in the study.
    every: pd.DataFrame
    # The rows of the runs that count, scored without lapses. Where the times do not count, such scores are empty.
    counted: pd.DataFrame
    runs: Runs  # The test trials of every run, without lapses and trimmed times.
    is_lapse: Array  # For each of those trials, whether its time was left out as a lapse.
    baseline: str | None  # The timepoint, if a plan names one.

    @property
    def scorer(self) -> Scorer:
        return self.scored.scorer

    @property
    def summary(self) -> pd.DataFrame:
        """<task>_summary.csv."""
        return self.every[[column.name for column in summary_columns(self.scorer)]]

    @property
    def paired_steps(self) -> frozenset[str]:
        """The steps that share a visit with another of the same protocol, and so must be told apart by name."""
        return frozenset(self.every["step_in_any_arm"]) - {""}

    @functools.cached_property
    def counted_times(self) -> Runs:
        """The test trials of every run, with only the times that count."""
        return self.runs.without_times(~self._of_each_trial("times_count"))

    @functools.cached_property
    def counted_details(self) -> Mapping[str, pd.DataFrame]:
        """The scorer's breakdowns of every run, from only the times that count."""
        if self.counted_times is self.scored.runs:
            return self.scored.details
        with mistakes_named(self.scorer.details):
            return self.scorer.details(self.counted_times)

    @functools.cached_property
    def eligible_times(self) -> Array:
        """For each test trial, whether its time counts unless it is a lapse or is trimmed."""
        untrimmed = self.scored.untrimmed
        with mistakes_named(self.scorer.in_mean_time):
            in_mean = self.scorer.in_mean_time(untrimmed) & self.scorer.step_kind.has_reaction_times
            eligible: Array = in_mean & ~np.isnan(untrimmed["rt_ms"]) & self._of_each_trial("times_count")
        return eligible

    def all_trials(self) -> pd.DataFrame:
        """<task>_trials.csv: every row as it was saved, and whether it counts."""
        test_rows = self.runs.trials.index
        with mistakes_named(self.scorer.scored):
            trial_counts = self.scorer.scored(self.runs) & self._of_each_trial("run_counts")
        time_counts = self.eligible_times & ~np.isnan(self.runs["rt_ms"])
        trials = self.scored.data.all_trials()
        trials["trial_counts"] = trials.index.isin(test_rows[trial_counts])
        trials["time_counts"] = trials.index.isin(test_rows[time_counts])
        return typed(trials, [*self.scored.data.columns, *TRIAL_VERDICT])

    def labelled(self, breakdown: pd.DataFrame, columns: Sequence[Score]) -> pd.DataFrame:
        """Put each row's participant, context and verdict in the place of its `run_index`."""
        runs = self.scored.data.runs.join(self.every[["run_counts", "times_count"]])
        who = runs.iloc[breakdown["run_index"].to_numpy(dtype=int)].reset_index(drop=True)
        with mistakes_named(self.scorer.details):
            return typed(who.join(breakdown), breakdown_columns(columns))

    def _of_each_trial(self, verdict: str) -> Array:
        values: Array = self.every[verdict].to_numpy(dtype=bool)[self.runs.index]
        return values


def task_cohort(
    scored: Scored, places: pd.DataFrame, verdict: pd.DataFrame, rules: Rules, baseline: str | None
) -> TaskCohort:
    """Work out the scores that count. `places` are from `visit_columns`, and `verdict` is from `judge`."""
    scorer = scored.scorer
    every = pd.concat([scored.summary, typed(verdict, VERDICT), verdict["_details"], places], axis=1)
    counted = every.copy()

    is_lapse = scored.is_lapse & ("lapse" not in rules.include)
    runs = scored.runs
    if is_lapse.any():
        # Lapses go first, so that they do not widen the SD that trimming goes by.
        runs = rules.applied_to(scored.untrimmed.without_times(is_lapse))
        with_lapses = np.flatnonzero(runs.count(is_lapse))
        scores = typed(checked_scores(scorer, runs.only(with_lapses)), scorer.scores).set_axis(with_lapses)
        counted = pd.concat([every.drop(index=with_lapses), every.loc[with_lapses].assign(**scores)]).sort_index()

    for score in (score for score in scorer.scores if not score.counts_for_a_guesser):
        counted[score.name] = counted[score.name].where(verdict["times_count"])
    return TaskCohort(scored, every, counted[verdict["run_counts"]], runs, is_lapse, baseline)
