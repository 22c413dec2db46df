"""Internal consistency of the main scores, at the plan's baseline or else in each cohort's first session."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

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
from analysis.summary import Scored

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


def _split_halves(scorer: Scorer, runs: Runs, names: list[str]) -> dict[str, Array]:
    """The correlation between halves for each random split, scored by the task's own scorer."""
    rng, rows = np.random.default_rng(SEED), len(runs.index)
    cells = (
        runs.trials.assign(_run=runs.index)
        .groupby(["_run", *scorer.strata], observed=True, dropna=False)
        .ngroup()
        .to_numpy()
    )
    found: dict[str, list[float]] = {name: [] for name in names}
    at_once = max(1, ROWS_AT_ONCE // rows)
    for done in range(0, SPLITS, at_once):
        splits = min(at_once, SPLITS - done)
        index = [2 * (split * runs.size + runs.index) + _random_halves(cells, rng) for split in range(splits)]
        scores = scorer.main_scores(runs.repeated(splits).regrouped(np.concatenate(index), 2 * runs.size * splits))
        for name in names:
            found[name] += [correlation(*halves.T) for halves in np.reshape(scores[name], (splits, runs.size, 2))]
    return {name: np.array(values) for name, values in found.items()}


def _random_halves(cells: Array, rng: np.random.Generator) -> Array:
    """0 or 1 for each row, as evenly as can be within each cell."""
    half = np.empty(len(cells), dtype=int)
    half[np.argsort(cells + rng.random(len(cells)))] = np.arange(len(cells)) % 2
    flipped: Array = half ^ rng.integers(2, size=cells.max() + 1)[cells]
    return flipped


def reliability(scored: Scored) -> Iterator[dict[str, Any]]:
    scorer, chosen = scored.scorer, included(scored)
    chosen = chosen.assign(strand=scored.pooled_strands(chosen["_step"]))
    for keys, cohort in split_by(chosen[chosen["complete"] == 1], COHORT):
        group = cohort[cohort["occasion"] == scored.baseline]
        if group.empty:
            group = cohort[cohort["session"] == main_sessions(cohort, latest=False)[0]]
        if len(group) < MIN_FOR_CORRELATION:
            continue
        rows = np.isin(scored.runs.index, group.index)
        runs = Runs(scored.runs.trials[rows], np.searchsorted(group.index, scored.runs.index[rows]), len(group))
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
        names = [
            one.name for one in scorer.scores if one.main and one.has_reliability and group[one.name].notna().any()
        ]
        for name, r in (_split_halves(scorer, runs, names) if names else {}).items():
            result = row | {"score": name, "n": group[name].notna().sum(), "method": "split_half"}
            if len(r := r[~np.isnan(r)]) >= SPLITS / 2:
                low, high = np.percentile(spearman_brown(r), [2.5, 97.5])
                result |= {"reliability": float(spearman_brown(r.mean())), "ci_low": low, "ci_high": high}
            yield result
