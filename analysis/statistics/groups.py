"""Figures across participants.

Simulated and real runs, protocols, arms, sessions and a visit's like steps are never pooled.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy

from analysis.runs import Array
from analysis.scorer import Score
from analysis.summary import CONTEXT, WHO, Scored, summary_columns, typed

COHORT = ["protocol", "simulated", "strand"]
MIN_FOR_CORRELATION = 4
_WIDE_KEYS = ["participant", "session", "simulated"]

_NAMED = {score.name: score for score in (*WHO, *CONTEXT)}
KEYS = (Score("task", "The task.", str), *(_NAMED[name] for name in ("protocol", "simulated", "arm")))
SESSION = (_NAMED["session"], _NAMED["timepoint"])
SCORE_AND_N = (Score("score", "The summary column.", str), Score("n", "Participants.", int))
_TWO_SESSIONS = (
    Score("first_session", "The earlier session.", int),
    Score("second_session", "The later session.", int),
    Score("first_timepoint", "The earlier visit's name.", str),
    Score("second_timepoint", "The later visit's name.", str),
)
STEP = Score("step", "The study's step, where all the runs are of one.", str)
INTERVAL = (
    Score("ci_low", "Lower end of the 95% interval."),
    Score("ci_high", "Upper end of the 95% interval."),
)
GROUP_COLUMNS = (
    *KEYS,
    *SESSION,
    *SCORE_AND_N,
    Score("mean", "The mean."),
    Score("sd", "The sample SD."),
    *INTERVAL,
    STEP,
)
RETEST_COLUMNS = (
    *KEYS,
    *_TWO_SESSIONS,
    *SCORE_AND_N,
    Score("r", "Pearson's r between the sessions."),
    *INTERVAL,
    STEP,
)
CHANGE_COLUMNS = (
    *KEYS,
    *_TWO_SESSIONS,
    *SCORE_AND_N,
    Score("pre", "Mean in the earlier session."),
    Score("post", "Mean in the later session."),
    Score("change", "Mean of post minus pre."),
    *INTERVAL,
    STEP,
)


def table_of(rows: Iterable[Mapping[str, Any]], columns: tuple[Score, ...]) -> pd.DataFrame:
    frame = pd.DataFrame(list(rows), columns=[column.name for column in columns])
    return typed(frame.astype(object).where(frame.notna(), np.nan), columns)


def with_strands(scored: Scored) -> pd.DataFrame:
    runs = scored.data.runs
    return scored.summary.assign(strand=scored.strands(runs), _step=runs["step"])


def one_per_session(runs: pd.DataFrame, keys: Sequence[str] = COHORT) -> pd.DataFrame:
    """Each participant's first complete run of a session, or failing that the first. Excluded runs come last, and
    one from outside the study never displaces a like one from within."""
    ranked = runs.assign(_outside=runs["arm"].isna())
    ranked = ranked.sort_values(["excluded", "complete", "_outside"], ascending=[True, False, True], kind="stable")
    return ranked.drop_duplicates(["participant", "session", *keys]).sort_index()


def is_in_two_arms(scored: Scored, runs: pd.DataFrame) -> Array:
    people = zip(runs["participant"].tolist(), runs["simulated"].tolist(), strict=True)
    return np.array([person in scored.in_two_arms for person in people], dtype=bool)


def common_step(*parts: pd.DataFrame) -> str | None:
    steps = pd.concat([part["_step"] for part in parts]).unique()
    return steps[0] if len(steps) == 1 and isinstance(steps[0], str) else None


def main_sessions(runs: pd.DataFrame, latest: bool = True) -> list[int]:
    """Those that at least half of these people have, in order. Early in a study, the two that most have."""
    counts = runs.groupby("session")["participant"].nunique()
    ranked = counts.sort_index(ascending=not latest).sort_values(ascending=False, kind="stable")
    enough = int((2 * counts >= runs["participant"].nunique()).sum())
    return sorted(ranked.index[: max(2, enough)])


def split_by(frame: pd.DataFrame, keys: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    for values, part in frame.groupby(keys, dropna=False):
        yield {key: None if pd.isna(value) else value for key, value in zip(keys, values, strict=True)}, part


def included(scored: Scored) -> pd.DataFrame:
    chosen = one_per_session(with_strands(scored))
    return chosen[(chosen["excluded"] == 0).to_numpy(dtype=bool) & ~is_in_two_arms(scored, chosen)]


def labelled_scores(scored: Scored) -> list[str]:
    return [score.name for score in scored.scorer.scores if score.label and score.kind is not str]


def main_scores(scored: Scored) -> list[str]:
    return [score.name for score in scored.scorer.scores if score.main]


def numbers(values: pd.Series) -> Array:
    found: Array = values.to_numpy(dtype=float, na_value=np.nan)
    return found


def mean_interval(values: Array) -> dict[str, float]:
    values = values[~np.isnan(values)]
    n = len(values)
    mean, sd = float(values.mean()) if n else np.nan, float(values.std(ddof=1)) if n > 1 else np.nan
    margin = float(scipy.special.stdtrit(n - 1, 0.975) * sd / np.sqrt(n)) if n > 1 else np.nan
    return {"n": n, "mean": mean, "sd": sd, "ci_low": mean - margin, "ci_high": mean + margin}


def correlation(first: Array, second: Array) -> float:
    both = ~np.isnan(first + second)
    if both.sum() < MIN_FOR_CORRELATION or np.ptp(first[both]) == 0 or np.ptp(second[both]) == 0:
        return np.nan
    return float(np.corrcoef(first[both], second[both])[0, 1])


def group_means(scored: Scored) -> Iterator[dict[str, Any]]:
    for keys, group in split_by(included(scored), [*COHORT, "arm", "session", "timepoint"]):
        keys["step"] = common_step(group)
        for name in labelled_scores(scored):
            if group[name].notna().any():
                yield {
                    "task": scored.scorer.name,
                    **keys,
                    "score": name,
                    **mean_interval(numbers(group[name])),
                }


def _paired(scored: Scored, second: int, names: list[str]) -> Iterator[tuple[dict[str, Any], Array, Array]]:
    """Scores of those who did both the first main session of their arm and the one at index `second`."""
    for keys, arm in split_by(included(scored), [*COHORT, "arm"]):
        sessions = main_sessions(arm, latest=second < 0)
        if len(sessions) < 2:
            continue
        early, late = (arm[arm["session"] == sessions[at]].set_index("participant") for at in (0, second))
        early, late = early.align(late, join="inner", axis=0)
        keys["step"] = common_step(early, late)
        for name in names:
            both = (early[name].notna() & late[name].notna()).to_numpy()
            if both.any():
                pairs = itertools.product((("first", early), ("second", late)), ("session", "timepoint"))
                when = {f"{which}_{key}": part[key].iloc[0] for (which, part), key in pairs}
                row = {"task": scored.scorer.name, **keys, **when, "score": name, "n": both.sum()}
                yield row, numbers(early[name])[both], numbers(late[name])[both]


def retest(scored: Scored) -> Iterator[dict[str, Any]]:
    for row, first, second in _paired(scored, 1, main_scores(scored)):
        r = correlation(first, second)
        if not np.isnan(r):
            z, margin = np.arctanh(np.clip(r, -1 + 1e-12, 1 - 1e-12)), 1.959964 / np.sqrt(len(first) - 3)
            yield row | {"r": r, "ci_low": np.tanh(z - margin), "ci_high": np.tanh(z + margin)}


def change_by_arm(scored: Scored) -> Iterator[dict[str, Any]]:
    for row, pre, post in _paired(scored, -1, main_scores(scored)):
        if row["arm"] is not None:
            change = mean_interval(post - pre)
            yield row | change | {"pre": pre.mean(), "post": post.mean(), "change": change["mean"]}


def _wide_blocks(tasks: Iterable[Scored]) -> Iterator[tuple[str, list[Score], pd.DataFrame]]:
    """Each group of columns in the wide table: its prefix, its scores, and the runs that fill it."""
    for scored in tasks:
        names = ["complete", *(score.name for score in scored.scorer.scores), "flags", "excluded"]
        scores = [score for score in summary_columns(scored.scorer) if score.name in names]
        every = with_strands(scored)
        every = every.assign(protocol=every["protocol"].fillna("standard"))
        for protocol, runs in every.groupby("protocol"):
            prefix = scored.scorer.name + ("" if protocol == "standard" else f"_{protocol}")
            runs = runs.assign(arm=runs["arm"].mask(is_in_two_arms(scored, runs)))
            yield f"{prefix}_", scores, one_per_session(runs, ["simulated"])
            for step, own in runs[runs["_step"].isin(scored.paired_steps)].astype({"_step": str}).groupby("_step"):
                yield f"{prefix}_step_{step}_", scores, one_per_session(own, ["simulated"])


def wide_columns(tasks: Iterable[Scored]) -> list[Score]:
    columns = [_NAMED[name] for name in (*_WIDE_KEYS, "arm", "timepoint")]
    for prefix, scores, _ in _wide_blocks(tasks):
        columns += [replace(score, name=prefix + score.name) for score in scores]
    return columns


def wide(tasks: Iterable[Scored]) -> pd.DataFrame:
    """One row per participant and session. Columns are <task>_<score>, or <task>_<protocol>_<score>.

    Where a visit has two like steps, those hold whichever came first, and <task>_step_<step>_<score> hold each.
    """
    keys, blocks, labels = _WIDE_KEYS, [], []
    for prefix, scores, runs in _wide_blocks(tasks):
        labels.append(runs[[*keys, "arm", "timepoint"]])
        blocks.append(runs.set_index(keys)[[score.name for score in scores]].add_prefix(prefix))
    if not blocks:
        return pd.DataFrame(columns=[*keys, "arm", "timepoint"])
    return pd.concat([pd.concat(labels).groupby(keys).first(), *blocks], axis=1).sort_index().reset_index()
