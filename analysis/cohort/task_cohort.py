"""One task's runs after the decision of who counts: each run's own scores, and the scores that count."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.cohort.rules import Rules
from analysis.runs import Array, Runs
from analysis.scorer import Score, Scorer
from analysis.scoring.quality import unchecked_onsets
from analysis.scoring.summary_columns import TRIAL_VERDICT, VERDICT, breakdown_columns, summary_columns
from analysis.summary import Scored, checked_scores, detail_tables, typed_table
from conditions.study.lab_code import mistakes_named


@dataclass(frozen=True, eq=False)
class TaskCohort:
    """Holds one task's runs with the verdict on each.

    Attributes:
        scored: Each run, scored by itself.
        all_runs: A row for each run, indexed by its number: its own summary, the verdict from `judge_runs`, and its
            visit and step from `visit_columns`.
        counted: The rows of `all_runs` for the runs that count, scored without lapses. Where a run's times do not
            count, its times, slopes and fits are empty. Figures across people are made from these rows.
        runs: The test trials of every run, with lapses and trimmed times emptied.
        is_lapse: For each of those trials, whether its time was left out as a lapse.
        is_unchecked: The same for a doubtful voice onset that nobody has checked.
        baseline: The baseline's timepoint, if the analysis plan names one.
    """

    scored: Scored
    all_runs: pd.DataFrame
    counted: pd.DataFrame
    runs: Runs
    is_lapse: Array
    is_unchecked: Array
    baseline: str | None

    @property
    def scorer(self) -> Scorer:
        """Return the task's scorer."""
        return self.scored.scorer

    @property
    def summary(self) -> pd.DataFrame:
        """Return <task>_summary.csv."""
        return self.all_runs[[column.name for column in summary_columns(self.scorer)]]

    @property
    def paired_steps(self) -> frozenset[str]:
        """Return the steps that share a visit with another of the same protocol, and so must be told apart by name."""
        return frozenset(self.all_runs["step_in_any_arm"]) - {""}

    @functools.cached_property
    def counted_details(self) -> Mapping[str, pd.DataFrame]:
        """Return the scorer's detail tables for every run, made from only the times that count."""
        runs = self.runs.without_times(~self._verdict_of_each_trial("times_count"))
        if runs is self.scored.runs:
            return self.scored.details
        return detail_tables(self.scorer, runs)

    @functools.cached_property
    def eligible_times(self) -> Array:
        """Return a mask of the test trials whose time counts, unless it is a lapse or is trimmed."""
        untrimmed = self.scored.untrimmed
        with mistakes_named(self.scorer.in_mean_time):
            is_in_mean = self.scorer.in_mean_time(untrimmed) & self.scorer.step_kind.has_reaction_times
            has_time = ~np.isnan(untrimmed["rt_ms"])
            is_eligible: Array = is_in_mean & has_time & self._verdict_of_each_trial("times_count")
        return is_eligible

    def all_trials(self) -> pd.DataFrame:
        """Return <task>_trials.csv: every row as it was saved, and whether it counts."""
        with mistakes_named(self.scorer.scored):
            trial_counts = self.scorer.scored(self.runs) & self._verdict_of_each_trial("run_counts")
        time_counts = self.eligible_times & ~np.isnan(self.runs["rt_ms"])
        test_rows = self.runs.trials.index
        trials = self.scored.data.all_trials()
        trials["trial_counts"] = trials.index.isin(test_rows[trial_counts])
        trials["time_counts"] = trials.index.isin(test_rows[time_counts])
        return typed_table(trials, [*self.scored.data.columns, *TRIAL_VERDICT])

    def with_run_columns(self, breakdown: pd.DataFrame, columns: Sequence[Score]) -> pd.DataFrame:
        """Return a table of `columns`, with each row's participant, context and verdict in place of its `run_index`."""
        runs = self.scored.data.runs.join(self.all_runs[["run_counts", "times_count"]])
        run_of_each_row = runs.iloc[breakdown["run_index"].to_numpy(dtype=int)].reset_index(drop=True)
        with mistakes_named(self.scorer.details):
            return typed_table(run_of_each_row.join(breakdown), breakdown_columns(columns))

    def _verdict_of_each_trial(self, column: str) -> Array:
        """Give each test trial its run's value in a yes-or-no column of the verdict."""
        values: Array = self.all_runs[column].to_numpy(dtype=bool)[self.runs.index]
        return values


def build_task_cohort(
    scored: Scored, visits: pd.DataFrame, verdict: pd.DataFrame, rules: Rules, baseline: str | None
) -> TaskCohort:
    """Work out the scores that count. `visits` is from `visit_columns`, and `verdict` is from `judge_runs`."""
    all_runs = pd.concat([scored.summary, typed_table(verdict, VERDICT), verdict["_details"], visits], axis=1)

    is_lapse = scored.is_lapse & ("lapse" not in rules.include)
    is_unchecked = unchecked_onsets(scored.scorer, scored.untrimmed) & ("doubtful_onset" not in rules.include)
    is_left_out = is_lapse | is_unchecked
    if is_left_out.any():
        # These times go first, so that they do not widen the SD that trimming goes by.
        runs = rules.applied_to(scored.untrimmed.without_times(is_left_out))
        counted = _scored_again(all_runs, scored.scorer, runs, chosen=np.flatnonzero(runs.count(is_left_out)))
    else:
        runs = scored.runs
        counted = all_runs.copy()

    for score in scored.scorer.scores:
        if not score.counts_for_a_guesser:
            counted[score.name] = counted[score.name].where(verdict["times_count"])
    return TaskCohort(scored, all_runs, counted[verdict["run_counts"]], runs, is_lapse, is_unchecked, baseline)


def _scored_again(summary: pd.DataFrame, scorer: Scorer, runs: Runs, chosen: Array) -> pd.DataFrame:
    """Return a summary in which the runs with the `chosen` numbers have their scores worked out afresh from `runs`."""
    scores = typed_table(checked_scores(scorer, runs.only(chosen)), scorer.scores).set_axis(chosen)
    unchanged = summary.drop(index=chosen)
    changed = summary.loc[chosen].assign(**scores)
    return pd.concat([unchanged, changed]).sort_index()
