"""`analyze --by`: each run's trials, accuracy and mean time at each level of a column."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.output.summary_columns import CONTEXT, STEP, WHO
from analysis.reading.problems import Problems
from analysis.reading.validation import LAB
from analysis.scorer import BREAKDOWN, Score
from analysis.summary import Scored, typed
from conditions.errors import NumboothError, nearest
from conditions.tables.lab_columns import tidy_name

ALREADY_APART = tuple(column.name for column in (*WHO, *CONTEXT, STEP))


@dataclass(frozen=True)
class Levels:
    scored: Scored
    name: str
    rows: pd.DataFrame  # By `run_index` and `level`, which is text, and empty for the trials that have none.
    measures: tuple[Score, ...]

    @property
    def file_stem(self) -> str:
        return f"{self.scored.scorer.name}_by_{self.name}"

    @property
    def columns(self) -> tuple[Score, ...]:
        is_taken = self.name in [measure.name for measure in self.measures]
        level = Score(
            f"{self.name}_level" if is_taken else self.name, "The level; empty for trials that have none.", str
        )
        return *WHO, level, *self.measures, *CONTEXT, STEP

    def table(self) -> pd.DataFrame:
        who = self.scored.data.runs.iloc[self.rows["run_index"].to_numpy(dtype=int)].reset_index(drop=True)
        level = self.rows["level"].astype(object).where(self.rows["level"] != "", None)
        return typed(who.join(self.rows).assign(**{self.columns[len(WHO)].name: level}), self.columns)


def levels_by(tasks: Collection[Scored], names: Iterable[str], problems: Problems) -> list[Levels]:
    """For each task that has the column."""
    found = []
    for name in dict.fromkeys(map(tidy_name, names)):
        if name in ALREADY_APART:
            raise NumboothError(f"--by {name} would split nothing, since each run has one. The summaries list it.")
        own = [levels for scored in tasks if (levels := _levels(scored, name, problems))]
        if tasks and not own:
            known = [one for scored in tasks for one in _sources(scored) if one not in ALREADY_APART]
            raise NumboothError(f"No test trials have a column '{name}' to split by. {nearest(name, known)}")
        found += own
    return found


def _sources(scored: Scored) -> dict[str, str]:
    """The columns that hold something, from their names in the results to those in the trials."""
    trials = scored.runs.trials
    sources = {column.name: column.name for column in scored.scorer.columns if column.name in trials}
    sources |= {name.removeprefix(LAB): name for name in trials if name.startswith(LAB)}
    return {name: source for name, source in sources.items() if trials[source].notna().any()}


def _levels(scored: Scored, name: str, problems: Problems) -> Levels | None:
    sources, runs = _sources(scored), scored.runs
    if name not in sources and f"lab_{name}" in sources:
        name = f"lab_{name}"
    if name not in sources:
        return None
    if f"lab_{name}" in sources:
        message = f"--by {name} used Numbooth's column. For your own of that name, give --by lab_{name}."
        problems.add("warning", scored.scorer.name, message)
    runs = runs.where(scored.scorer.scored(runs))
    codes, values = pd.factorize(runs.trials[sources[name]])
    texts = [value if isinstance(value, str) else f"{float(value):.12g}" for value in values]
    order = [*sorted(set(texts), key=_numbers_first), ""]
    if len({text.casefold() for text in order}) < len(order):
        message = f"Some levels of {name} differ only in letter case, and were kept apart."
        problems.add("warning", scored.scorer.name, message)
    correct, more = runs["correct"], scored.scorer.level_values(runs)
    frame = pd.DataFrame(
        {
            "run_index": runs.index,
            "level": pd.Categorical(np.array([*texts, ""], dtype=object)[codes], order),
            "accuracy_pct": 100 * correct,
            "mean_rt_ms": np.where(correct != 0, runs["rt_ms"], np.nan),  # All times, where nothing is wrong.
            **{score.name: values for score, values in more.items()},
        }
    )
    groups = frame.groupby(["run_index", "level"], observed=True)
    return Levels(scored, name, groups.size().to_frame("trials").join(groups.mean()).reset_index(), (*BREAKDOWN, *more))


def _numbers_first(text: str) -> tuple[float, str]:
    number = pd.to_numeric(text, errors="coerce")
    return (np.inf if np.isnan(number) else number), text
