"""Per-run summaries. The result screens and the batch analysis both come through here."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.reading.trials import TaskData, read_trials, usable_scorers
from analysis.records.problems import Problems
from analysis.runs import Array, Runs
from analysis.scorer import Score, Scorer, is_complete
from analysis.scoring.quality import Quality, assess
from analysis.scoring.summary_columns import VERDICT, summary_columns
from analysis.scoring.trimming import Trimming, find_lapses
from conditions.columns import Column
from conditions.errors import NumboothError, TaskMistake
from conditions.study.lab_code import is_labs, mistakes_named


def typed(values: Mapping[str, Any] | pd.DataFrame, columns: Iterable[Score | Column]) -> pd.DataFrame:
    """These columns in order, with whole numbers and flags as integers that may be missing."""

    def cast(column: Score | Column) -> Any:
        cells = np.asarray(values[column.name], dtype=object if column.kind is str else float)
        if column.kind in (int, bool):
            return pd.arrays.IntegerArray(np.nan_to_num(cells).astype(np.int64), np.isnan(cells))
        return cells

    return pd.DataFrame({column.name: cast(column) for column in columns})


@dataclass(frozen=True)
class Scored:
    """One task's runs, each scored by itself."""

    data: TaskData
    runs: Runs  # Test rows, trimmed.
    summary: pd.DataFrame
    untrimmed: Runs
    is_lapse: Array  # For each test row.
    quality: Quality

    @property
    def scorer(self) -> Scorer:
        return self.data.scorer

    @functools.cached_property
    def details(self) -> Mapping[str, pd.DataFrame]:
        with mistakes_named(self.scorer.details):
            return self.scorer.details(self.runs)


def score_task(data: TaskData, trimming: Trimming | None = None) -> Scored:
    """Score and flag each of a task's runs."""
    scorer = data.scorer
    untrimmed = data.test_runs()
    runs = trimming.applied_to(untrimmed) if trimming else untrimmed
    complete = is_complete(scorer, untrimmed) | data.needs_no_trials
    scores = checked_scores(scorer, runs)
    is_lapse = find_lapses(untrimmed) & scorer.step_kind.has_reaction_times
    quality = assess(scorer, untrimmed, complete, is_lapse)
    flags = {**quality.flags, **{name: scores[name] == 1 for name in scorer.own_flags}}
    raised = [[name for name, on in zip(flags, row, strict=True) if on] for row in zip(*flags.values(), strict=True)]
    values = {
        **{name: data.runs[name] for name in data.runs},
        **scores,
        **quality.measures,
        "complete": complete,
        "trimmed_trials": runs.count(np.isnan(runs["rt_ms"]) & ~np.isnan(untrimmed["rt_ms"])),
        "flags": [" ".join(names) or None for names in raised],
    }
    summary = typed(values, [column for column in summary_columns(scorer) if column not in VERDICT])
    return Scored(data, runs, summary, untrimmed, is_lapse, replace(quality, flags=flags))


def checked_scores(scorer: Scorer, runs: Runs) -> Mapping[str, Array]:
    """Ask a scorer for its scores, and refuse any that are not as it declared them."""
    with mistakes_named(scorer.score):
        scores = scorer.score(runs)
        for score in scorer.scores:
            if np.shape(scores.get(score.name, 0)) != (runs.size,):
                raise TaskMistake(f"score() must give '{score.name}', with one value for each run.")
        typed(scores, scorer.scores)  # Raises if a value is not of its score's kind.
        if undeclared := scores.keys() - {score.name for score in scorer.scores} if is_labs(scorer) else None:
            raise TaskMistake(f"score() gives '{min(undeclared)}', which `scores` does not declare.")
    return scores


def compare_totals(scored: Scored, problems: Problems) -> None:
    """With those that another program wrote into its own file."""
    if not scored.data.totals:
        return
    for run in scored.summary[scored.summary["file"].isin(list(scored.data.totals))].to_dict("records"):
        for name, theirs in scored.data.totals[run["file"]].items():
            if pd.isna(run[name]) or run[name] != theirs:
                message = f"The file's own {name} is {theirs:g}. Ours, from its trials, is {run[name]}, and was used."
                problems.add("warning", run["file"], message)


def score_file(path: Path, scorer: Scorer | None = None, problems: Problems | None = None) -> Scored:
    """One run's saved trials, for its result screen."""
    problems = problems or Problems()
    scorers = {scorer.name: scorer} if scorer else usable_scorers(None, problems)
    for data in read_trials([path], scorers, problems, every_column=False).values():
        with mistakes_named(type(data.scorer)):
            return score_task(data)
    raise NumboothError(f"{path} cannot be scored. {' '.join(problem.message for problem in problems.found)}")


def rehearse_scoring(path: Path, scorer: Scorer, settings: Mapping[str, Any]) -> None:
    """Put a model's run through all of a lab's scorer, and refuse what `analyze` would only warn of."""
    problems = Problems()
    scored = score_file(path, scorer, problems)
    with mistakes_named(scorer.details):
        for detail, columns in scorer.detail_columns.items():
            typed(scored.details[detail], [Score("run_index", "", int), *columns])
        if undeclared := scored.details.keys() - scorer.detail_columns.keys():
            raise TaskMistake(f"details() gives '{min(undeclared)}', which `detail_columns` does not declare.")
    with mistakes_named(scorer.methods):
        scorer.methods(settings)
    with mistakes_named(scorer.derive):
        if problems.found:
            raise TaskMistake(f"Scoring disagrees with what procedure.py saved. {problems.found[0].message}")


def first_run(scored: Scored) -> dict[str, Any]:
    """The first summary row as plain values, None where empty."""
    return plain_values(scored.summary.iloc[0])


def plain_values(row: Mapping[str, Any]) -> dict[str, Any]:
    return {name: None if pd.isna(value) else value for name, value in row.items()}
