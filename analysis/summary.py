"""Scoring each run by itself. The result screens and the batch analysis both come through here."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.reading.trials import TaskData, read_trials, usable_scorers
from analysis.records.problems import Problems
from analysis.runs import Array, Runs
from analysis.scorer import N_TRIALS, Score, Scorer, is_complete
from analysis.scoring.quality import Quality, assess_quality, has_unscored_answers
from analysis.scoring.summary_columns import VERDICT, summary_columns
from analysis.scoring.trimming import Trimming, find_lapses
from conditions.columns import Column
from conditions.errors import NumboothError, TaskMistake
from conditions.study.lab_code import mistakes_named


@dataclass(frozen=True)
class Scored:
    """Holds one task's runs, each scored by itself. A task's `results` function gets one with the run just done.

    Attributes:
        data: The trials as they were read, practice included.
        runs: The test trials, without the times that the analysis trimmed. On a result screen none is trimmed.
        summary: A row for each run, with its scores and quality flags. `first_run` gives the first as plain values.
        untrimmed: The test trials with all their times.
        is_lapse: For each test trial, whether it took far too long.
        quality: Each run's quality measures and flags.

    Example:
        def results(run, plan, scored):
            accuracy_pct = first_run(scored)["accuracy_pct"]
            by_digit = scored.details["digits"]
            ...
    """

    data: TaskData
    runs: Runs
    summary: pd.DataFrame
    untrimmed: Runs
    is_lapse: Array
    quality: Quality

    @property
    def scorer(self) -> Scorer:
        """Return the task's scorer."""
        return self.data.scorer

    @functools.cached_property
    def details(self) -> Mapping[str, pd.DataFrame]:
        """Return the scorer's tables by condition, under their names in its `detail_columns`."""
        return detail_tables(self.scorer, self.runs)


def first_run(scored: Scored) -> dict[str, Any]:
    """Return the first run's scores by name, with None for an empty score. A result screen has only that run.

    Args:
        scored: What a task's `results` function is given.

    Example:
        score = first_run(scored)
        tile = (percent(run.text, score["accuracy_pct"]), run.text("accuracy"))
    """
    return plain_values(scored.summary.iloc[0])


def plain_values(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return a row of a table as a dict, with None for each empty cell."""
    return {name: None if pd.isna(value) else value for name, value in row.items()}


def typed_table(values: Mapping[str, Any] | pd.DataFrame, columns: Iterable[Score | Column]) -> pd.DataFrame:
    """Make a table of exactly these columns, in their order and each of its declared kind."""
    return pd.DataFrame({column.name: _as_declared(values[column.name], column) for column in columns})


def _as_declared(cells: Any, column: Score | Column) -> Any:
    """Convert a column. Whole numbers and yes-or-no values become integers that may be missing."""
    if column.kind is str:
        return np.asarray(cells, dtype=object)
    numbers = np.asarray(cells, dtype=float)
    happens_to_be_whole = isinstance(column, Column) and column.whole and not np.nan_to_num(numbers % 1).any()
    if column.kind in (int, bool) or happens_to_be_whole:
        return pd.arrays.IntegerArray(np.nan_to_num(numbers).astype(np.int64), mask=np.isnan(numbers))
    return numbers


def score_task(data: TaskData, trimming: Trimming | None = None) -> Scored:
    """Score and flag each of a task's runs."""
    scorer = data.scorer
    untrimmed = data.test_runs()
    runs = trimming.applied_to(untrimmed) if trimming else untrimmed
    complete = is_complete(scorer, untrimmed) | data.needs_no_trials
    scores = checked_scores(scorer, runs)
    is_lapse = find_lapses(untrimmed) & scorer.step_kind.has_reaction_times
    quality = assess_quality(scorer, untrimmed, scores=scores, complete=complete, is_lapse=is_lapse)
    was_trimmed = np.isnan(runs["rt_ms"]) & ~np.isnan(untrimmed["rt_ms"])
    values = {
        **dict(data.runs.items()),
        **scores,
        **quality.measures,
        "complete": complete,
        "trimmed_trials": runs.count(was_trimmed),
        "flags": _flags_as_text(quality.flags),
    }
    columns = [column for column in summary_columns(scorer) if column not in VERDICT]
    return Scored(data, runs, typed_table(values, columns), untrimmed, is_lapse, quality)


def _flags_as_text(flags: Mapping[str, Array]) -> list[str | None]:
    """Return each run's raised flags, separated by spaces, or None for a run with none."""
    texts = []
    for flags_of_run in zip(*flags.values(), strict=True):
        raised = [name for name, is_raised in zip(flags, flags_of_run, strict=True) if is_raised]
        texts.append(" ".join(raised) or None)
    return texts


def checked_scores(scorer: Scorer, runs: Runs) -> Mapping[str, Array]:
    """Ask a scorer for its scores, and refuse any that are not as it declared them."""
    with mistakes_named(scorer.score):
        scores = scorer.score(runs)
        for score in scorer.scores:
            if np.shape(scores.get(score.name, 0)) != (runs.size,):
                raise TaskMistake(f"score() must give '{score.name}', with one value for each run.")
        typed_table(scores, scorer.scores)  # Raises if a value is not of its score's kind.
        undeclared = scores.keys() - {score.name for score in scorer.scores}
        if undeclared:
            raise TaskMistake(f"score() gives '{min(undeclared)}', which `scores` does not declare.")
    is_unscored = has_unscored_answers(scorer, runs)
    if not is_unscored.any():
        return scores
    # Scores of the answers so far would pass for the run's own.
    emptied = {}
    for score in scorer.scores:
        if score.name != N_TRIALS.name:
            emptied[score.name] = np.array(scores[score.name], dtype=object if score.kind is str else float)
            emptied[score.name][is_unscored] = None
    return {**scores, **emptied}


def detail_tables(scorer: Scorer, runs: Runs) -> Mapping[str, pd.DataFrame]:
    """Ask a scorer for its tables by condition. A run with answers that nobody has entered gets no rows in them."""
    with mistakes_named(scorer.details):
        tables = scorer.details(runs)
    unscored_runs = np.flatnonzero(has_unscored_answers(scorer, runs))
    if not len(unscored_runs):
        return tables
    return {
        name: table[~table["run_index"].isin(unscored_runs)].reset_index(drop=True) for name, table in tables.items()
    }


def warn_of_differing_totals(scored: Scored, problems: Problems) -> None:
    """Warn of each score that differs from the total that another program wrote into its own file."""
    totals_by_file = scored.data.totals
    if not totals_by_file:
        return
    runs_with_totals = scored.summary[scored.summary["file"].isin(list(totals_by_file))]
    for run in runs_with_totals.to_dict("records"):
        for name, theirs in totals_by_file[run["file"]].items():
            ours = run[name]
            if pd.isna(ours) or ours != theirs:
                message = f"The file's own {name} is {theirs:g}. Ours, from its trials, is {ours}, and was used."
                problems.add("warning", run["file"], message)


def score_file(path: Path, scorer: Scorer | None = None, problems: Problems | None = None) -> Scored:
    """Score one run's trials file, for its result screen. Without a scorer, the file says which of our tasks it is."""
    problems = problems or Problems()
    scorers = {scorer.name: scorer} if scorer else usable_scorers(None, problems)
    tasks = list(read_trials([path], scorers, problems, every_column=False).values())
    if not tasks:
        messages = " ".join(problem.message for problem in problems.found)
        raise NumboothError(f"{path} cannot be scored. {messages}")
    data = tasks[0]
    with mistakes_named(type(data.scorer)):
        return score_task(data)


def rehearse_scoring(path: Path, scorer: Scorer, settings: Mapping[str, Any]) -> None:
    """Put a model participant's run through all of its task's scorer, and refuse what `analyze` would only warn of."""
    problems = Problems()
    scored = score_file(path, scorer, problems)
    with mistakes_named(scorer.details):
        for detail, columns in scorer.detail_columns.items():
            # Raises if a column is missing, or is not of its kind.
            typed_table(scored.details[detail], [Score("run_index", "", int), *columns])
        undeclared = scored.details.keys() - scorer.detail_columns.keys()
        if undeclared:
            raise TaskMistake(f"details() gives '{min(undeclared)}', which `detail_columns` does not declare.")
    with mistakes_named(scorer.methods):
        scorer.methods(settings)
    with mistakes_named(scorer.derive):
        if problems.found:
            raise TaskMistake(f"Scoring disagrees with what procedure.py saved. {problems.found[0].message}")
