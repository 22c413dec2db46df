"""Internal consistency of the main scores, at the plan's baseline or else in each cohort's first session."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.cohort.task_cohort import TaskCohort
from analysis.runs import Array, Runs
from analysis.scorer import Score, Scorer
from analysis.statistics.groups import (
    COHORT,
    INTERVAL,
    KEYS,
    MIN_FOR_CORRELATION,
    SCORE_AND_N,
    SESSION,
    STEP,
    common_step,
    correlation,
    included,
    main_sessions,
    split_by,
)

SPLITS = 200
ROWS_AT_ONCE = 50_000  # A small study's splits are scored together, each half as if it were a run.
SEED = 1  # The same data always give the same figure.
RELIABILITY_COLUMNS = (
    *KEYS[:-1],
    *SESSION,
    *SCORE_AND_N,
    Score("method", "split_half (with Spearman-Brown) or alpha.", str),
    Score("reliability", "The estimate."),
    *(
        Score(end.name, f"For split_half, the {centile} centile over the splits.")
        for end, centile in zip(INTERVAL, ("2.5th", "97.5th"), strict=True)
    ),
    STEP,
)


def cronbach_alpha(items: pd.DataFrame) -> float:
    count, total = items.shape[1], items.sum(axis=1).var()
    if count < 2 or len(items) < MIN_FOR_CORRELATION or not total > 0:
        return np.nan
    return float(count / (count - 1) * (1 - items.var().sum() / total))


def spearman_brown(r: Array) -> Array:
    """A negative correlation is stepped up by its size, so that the result stays above −1."""
    stepped: Array = 2 * r / (1 + np.abs(r))
    return stepped


def _split_halves(scorer: Scorer, runs: Runs, wanted: list[Score], counted: pd.DataFrame) -> dict[str, Array]:
    """The correlation between halves for each random split, scored by the task's own scorer.

    `counted` has a row for each run. Someone whose score is empty there is in neither half.
    """
    rng, rows = np.random.default_rng(SEED), len(runs.index)
    cells = (
        runs.trials.assign(_run=runs.index)
        .groupby(["_run", *scorer.strata], observed=True, dropna=False)
        .ngroup()
        .to_numpy()
    )
    found: dict[str, list[float]] = {score.name: [] for score in wanted}
    at_once = max(1, ROWS_AT_ONCE // rows)
    for done in range(0, SPLITS, at_once):
        splits = min(at_once, SPLITS - done)
        index = [2 * (split * runs.size + runs.index) + _random_halves(cells, rng) for split in range(splits)]
        scores = scorer.main_scores(runs.repeated(splits).regrouped(np.concatenate(index), 2 * runs.size * splits))
        for score in wanted:
            by_split = np.reshape(scores[score.name], (splits, runs.size, 2))
            has_score = counted[score.name].notna().to_numpy()
            found[score.name] += [correlation(*halves.T) for halves in by_split[:, has_score]]
    return {name: np.array(values) for name, values in found.items()}


def _random_halves(cells: Array, rng: np.random.Generator) -> Array:
    """0 or 1 for each row, as evenly as can be within each cell."""
    half = np.empty(len(cells), dtype=int)
    half[np.argsort(cells + rng.random(len(cells)))] = np.arange(len(cells)) % 2
    flipped: Array = half ^ rng.integers(2, size=cells.max() + 1)[cells]
    return flipped


def reliability(task: TaskCohort) -> Iterator[dict[str, Any]]:
    scorer, chosen = task.scorer, included(task)
    chosen = chosen.assign(step_in_arm=chosen["step_in_any_arm"])
    for keys, cohort in split_by(chosen[chosen["complete"] == 1], COHORT):
        group = cohort[cohort["visit_name"] == task.baseline]
        if group.empty:
            group = cohort[cohort["session"] == main_sessions(cohort, latest=False)[0]]
        if len(group) < MIN_FOR_CORRELATION:
            continue
        runs = task.runs.only(group.index.to_numpy())
        row = {"task": scorer.name, **keys, **group[["session", "timepoint"]].iloc[0], "step": common_step(group)}
        if alphas := scorer.items(runs):
            for name, items in alphas.items():
                # Items that most lack come from a longer form, and people who lack the others from a shorter one.
                shared = items.loc[:, items.notna().mean() > 0.5].dropna()
                yield row | {
                    "score": name,
                    "n": len(shared),
                    "method": "alpha",
                    "reliability": cronbach_alpha(shared),
                }
            continue
        scores = [one for one in scorer.scores if one.main and one.has_reliability and group[one.name].notna().any()]
        for name, r in (_split_halves(scorer, runs, scores, group) if scores else {}).items():
            result = row | {"score": name, "n": group[name].notna().sum(), "method": "split_half"}
            if len(r := r[~np.isnan(r)]) >= SPLITS / 2:
                low, high = np.percentile(spearman_brown(r), [2.5, 97.5])
                result |= {"reliability": float(spearman_brown(r.mean())), "ci_low": low, "ci_high": high}
            yield result
