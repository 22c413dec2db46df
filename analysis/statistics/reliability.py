"""reliability.csv: the internal consistency of the main scores, at the plan's baseline or else in the first session.

Neither SciPy nor statsmodels has Cronbach's alpha or split-half reliability.
"""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.runs import Array, Runs
from analysis.scorer import Score, Scorer
from analysis.scoring.summary_columns import PROTOCOL, SESSION, SIMULATED, TIMEPOINT
from analysis.statistics.descriptives import MIN_FOR_CORRELATION, correlation
from analysis.statistics.grouping import common_step, counted_runs, main_sessions, split_by
from analysis.statistics.table_columns import COMMON_STEP, SCORE, TASK, N, Row, table_of

SPLITS = 200
ROWS_AT_ONCE = 50_000  # A small study's splits are scored together, each half as if it were a run.
SEED = 1  # The same data always give the same figure.
RELIABILITY_COLUMNS = (
    TASK,
    PROTOCOL,
    SIMULATED,
    SESSION,
    TIMEPOINT,
    SCORE,
    N,
    Score("method", "split_half (with Spearman-Brown) or alpha.", str),
    Score("reliability", "The estimate."),
    Score("ci_low", "For split_half, the 2.5th centile over the splits."),
    Score("ci_high", "For split_half, the 97.5th centile over the splits."),
    COMMON_STEP,
)


def reliability_table(tasks: Iterable[TaskCohort]) -> pd.DataFrame:
    """Make reliability.csv, from the complete runs that count, over all arms."""
    rows: list[Row] = []
    for task in tasks:
        rows += _rows_of_task(task)
    return table_of(rows, RELIABILITY_COLUMNS)


def _rows_of_task(task: TaskCohort) -> Iterator[Row]:
    summary = counted_runs(task)
    complete = summary[summary["complete"] == 1]
    # The arms are pooled, so steps are told apart if any arm must tell them apart.
    for keys, all_sessions in split_by(complete, ["protocol", "simulated", "step_in_any_arm"]):
        group = all_sessions[all_sessions["visit_name"] == task.baseline]
        if group.empty:
            first_session = main_sessions(all_sessions, prefer_later=False)[0]
            group = all_sessions[all_sessions["session"] == first_session]
        if len(group) < MIN_FOR_CORRELATION:
            continue
        labels = {
            "task": task.scorer.name,
            **keys,
            "session": group["session"].iloc[0],
            "timepoint": group["timepoint"].iloc[0],
            "step": common_step(group),
        }
        runs = task.runs.only(group.index.to_numpy())
        items_by_score = task.scorer.items(runs)
        estimates = _alphas(items_by_score) if items_by_score else _split_halves(task.scorer, runs, group)
        for estimate in estimates:
            yield labels | estimate


def _alphas(items_by_score: Mapping[str, pd.DataFrame]) -> Iterator[Row]:
    for name, items in items_by_score.items():
        # Items that most runs lack come from a longer form, and runs that lack the other items from a shorter one.
        is_common_item = items.notna().mean() > 0.5
        shared = items.loc[:, is_common_item].dropna()
        yield {"score": name, "n": len(shared), "method": "alpha", "reliability": cronbach_alpha(shared)}


def cronbach_alpha(items: pd.DataFrame) -> float:
    """Return alpha for a table of runs by items. It is NaN with too few of either, or if the totals do not vary."""
    n_runs, n_items = items.shape
    variance_of_totals = items.sum(axis=1).var()
    if n_items < 2 or n_runs < MIN_FOR_CORRELATION or not variance_of_totals > 0:
        return np.nan
    return float(n_items / (n_items - 1) * (1 - items.var().sum() / variance_of_totals))


def _split_halves(scorer: Scorer, runs: Runs, summary: pd.DataFrame) -> Iterator[Row]:
    """Estimate each main score's reliability from random splits. `summary` has a row for each of the runs."""
    candidates = [score.name for score in scorer.scores if score.main and score.has_reliability]
    names = [name for name in candidates if summary[name].notna().any()]
    if not names:
        return
    for name, correlations in _correlations_between_halves(scorer, runs, summary[names]).items():
        row = {"score": name, "n": summary[name].notna().sum(), "method": "split_half"}
        correlations = correlations[~np.isnan(correlations)]
        if len(correlations) >= SPLITS / 2:
            row["reliability"] = float(spearman_brown(correlations.mean()))
            row["ci_low"], row["ci_high"] = np.percentile(spearman_brown(correlations), [2.5, 97.5])
        yield row


def spearman_brown(r: Array) -> Array:
    """Step a correlation between halves up to the whole. A negative one goes by its size, and so stays above −1."""
    stepped_up: Array = 2 * r / (1 + np.abs(r))
    return stepped_up


def _correlations_between_halves(scorer: Scorer, runs: Runs, whole_scores: pd.DataFrame) -> dict[str, Array]:
    """Return, for each column of `whole_scores`, the correlation between the halves in each random split.

    The task's own scorer scores the halves. A run whose whole score is empty is in neither half.
    """
    rng = np.random.default_rng(SEED)
    strata = runs.trials.assign(_run=runs.index).groupby(["_run", *scorer.strata], observed=True, dropna=False)
    stratum_of_row = strata.ngroup().to_numpy()
    correlations: dict[str, list[float]] = {name: [] for name in whole_scores}
    splits_at_once = max(1, ROWS_AT_ONCE // len(runs.index))
    for splits_done in range(0, SPLITS, splits_at_once):
        n_splits = min(splits_at_once, SPLITS - splits_done)
        scores = scorer.main_scores(_halves_as_runs(runs, stratum_of_row, n_splits, rng))
        for name in whole_scores:
            has_score = whole_scores[name].notna().to_numpy()
            by_split_run_and_half = np.reshape(scores[name], (n_splits, runs.size, 2))
            for halves in by_split_run_and_half[:, has_score]:
                correlations[name].append(correlation(halves[:, 0], halves[:, 1]))
    return {name: np.array(values) for name, values in correlations.items()}


def _halves_as_runs(runs: Runs, stratum_of_row: Array, n_splits: int, rng: np.random.Generator) -> Runs:
    """Split every run several times, and make each half a run. They are in order of split, then run, then half."""
    half_numbers = []
    for split in range(n_splits):
        run_number = split * runs.size + runs.index
        half_numbers.append(2 * run_number + _random_halves(stratum_of_row, rng))
    return runs.repeated(n_splits).regrouped(np.concatenate(half_numbers), size=n_splits * runs.size * 2)


def _random_halves(stratum_of_row: Array, rng: np.random.Generator) -> Array:
    """Return 0 or 1 for each row, as evenly as can be within each stratum."""
    n_rows = len(stratum_of_row)
    shuffled_within_strata = np.argsort(stratum_of_row + rng.random(n_rows))
    half = np.empty(n_rows, dtype=int)
    half[shuffled_within_strata] = np.arange(n_rows) % 2
    # Each stratum's halves are swapped or not at random, so that its odd row may go to either.
    is_swapped = rng.integers(2, size=stratum_of_row.max() + 1)
    return np.where(is_swapped[stratum_of_row], 1 - half, half)
