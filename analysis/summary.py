"""Per-run summaries. The result screens and the batch analysis both come through here."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.output.summary_columns import CONTEXT, STEP, WHO, summary_columns
from analysis.reading.identity import IDENTITY
from analysis.reading.problems import Problems
from analysis.reading.trials import TaskData, read_trials, usable_scorers
from analysis.runs import Array, Runs
from analysis.scorer import Score, Scorer, is_complete
from analysis.statistics.quality import Rules, assess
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
    """One task's runs, scored under some rules."""

    data: TaskData
    runs: Runs  # Test rows, trimmed.
    summary: pd.DataFrame
    in_two_arms: frozenset[tuple[str, int]] = frozenset()  # Participants, each with whether they are simulated.
    occasions: Array | None = None  # Each run's timepoint, or its session where it has none.
    baseline: str | None = None  # The timepoint, if a plan names one.
    reasons: Array | None = None  # For each run, why the lab excluded it, or None.

    @functools.cached_property
    def _paired(self) -> pd.DataFrame:
        visit = ["arm", "session", "protocol", "simulated"]
        steps = self.data.runs.dropna(subset="step").drop_duplicates([*visit, "step"])
        return steps.loc[steps.duplicated(visit, keep=False), ["arm", "step"]].astype(object).fillna("")

    @property
    def paired_steps(self) -> frozenset[str]:
        """The steps that share a visit with another of the same protocol, and so must be told apart by name."""
        return frozenset(self._paired["step"])

    def strands(self, runs: pd.DataFrame) -> pd.Series:
        """A step's name where its arm must tell it apart, and otherwise empty. Runs of one strand are compared."""
        if self._paired.empty:
            return pd.Series("", index=runs.index, dtype=object)
        own = runs[["arm", "step"]].astype(object).fillna("")
        return own["step"].where(pd.MultiIndex.from_frame(own).isin(pd.MultiIndex.from_frame(self._paired)), "")

    @functools.cached_property
    def placed(self) -> pd.DataFrame:
        """The summary, with what places each run in the study."""
        runs = self.data.runs
        return self.summary.assign(
            strand=self.strands(runs), _step=runs["step"], occasion=self.occasions, reason_excluded=self.reasons
        )

    def pooled_strands(self, steps: pd.Series) -> pd.Series:
        """The same where the arms are pooled: a step is told apart if any arm must."""
        return steps.astype(object).where(steps.isin(self.paired_steps), "")

    @property
    def scorer(self) -> Scorer:
        return self.data.scorer

    @functools.cached_property
    def details(self) -> Mapping[str, pd.DataFrame]:
        with mistakes_named(self.scorer.details):
            return self.scorer.details(self.runs)

    def labelled(self, detail: str) -> pd.DataFrame:
        """A detail table with each row's participant and context in place of `run_index`."""
        table = self.details[detail]
        who = self.data.runs.iloc[table["run_index"].to_numpy(dtype=int)].reset_index(drop=True)
        with mistakes_named(self.scorer.details):
            return typed(who.join(table), (*WHO, *self.scorer.detail_columns[detail], *CONTEXT, STEP))

    def all_trials(self) -> pd.DataFrame:
        trials = self.data.with_lab_names().sort_values("run_index", kind="stable").assign(task=self.scorer.saved_as)
        who = self.data.runs.iloc[trials["run_index"].to_numpy()]
        trials = trials.assign(**{name: who[name].to_numpy() for name in IDENTITY})
        trials["step"] = trials["step"].astype(object).where(trials["step"].notna(), who["step"].to_numpy())
        return typed(trials, self.data.columns)


def score_task(data: TaskData, rules: Rules) -> Scored:
    scorer, raw = data.scorer, data.test_runs()
    runs, complete = rules.trimmed(raw), is_complete(scorer, raw)
    with mistakes_named(scorer.score):
        scores = scorer.score(runs)
        for score in scorer.scores:
            if np.shape(scores.get(score.name, 0)) != (runs.size,):
                raise TaskMistake(f"score() must give '{score.name}', with one value for each run.")
        typed(scores, scorer.scores)  # Raises if a value is not of its score's kind.
        if undeclared := scores.keys() - {score.name for score in scorer.scores} if is_labs(scorer) else None:
            raise TaskMistake(f"score() gives '{min(undeclared)}', which `scores` does not declare.")
    measures, flags = assess(scorer, raw, complete)
    flags |= {name: scores[name] == 1 for name in scorer.own_flags}
    raised = [[name for name, on in zip(flags, row, strict=True) if on] for row in zip(*flags.values(), strict=True)]
    values = {
        **{name: data.runs[name] for name in data.runs},
        **scores,
        **measures,
        "complete": complete,
        "trimmed_trials": runs.count(np.isnan(runs["rt_ms"]) & ~np.isnan(raw["rt_ms"])),
        "flags": [" ".join(names) or None for names in raised],
        "excluded": [any(name in rules.exclude for name in names) for names in raised],
    }
    return Scored(data, runs, typed(values, summary_columns(scorer)))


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
            return score_task(data, Rules())
    raise NumboothError(f"{path} cannot be scored. {' '.join(problem.message for problem in problems.found)}")


def rehearse_scoring(path: Path, scorer: Scorer, settings: Mapping[str, Any]) -> None:
    """Put a model's run through all of a lab's scorer, and refuse what `analyze` would only warn of."""
    problems = Problems()
    scored = score_file(path, scorer, problems)
    for detail in scorer.detail_columns:
        scored.labelled(detail)
    with mistakes_named(scorer.details):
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
