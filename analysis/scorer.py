"""What a task's scorer declares. Each `analysis/<task>.py` holds one, as `SCORER`."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from analysis import guessing
from analysis.runs import Array, Runs
from conditions.columns import Column, unit_of
from conditions.errors import counted_as as counted_as  # Scorers word their methods with it.
from conditions.errors import in_words
from conditions.step_kinds import TASK_STEP, StepKind
from conditions.tables.importing import Importer
from conditions.trial import Trial, trial_columns


@dataclass(frozen=True)
class Score:
    """A column of results."""

    name: str
    about: str
    kind: type = float
    label: str = ""  # A score with a label is shown in the report.
    main: bool = False  # A main score gets group figures and reliability.
    cutoffs: tuple[float, ...] = ()
    across_days: bool = False  # Whether it shows training progress.
    _: KW_ONLY
    has_reliability: bool = True  # False for a main score that half of a run's trials cannot give.
    interval: tuple[str, str] | None = None  # The scores that hold the ends of its 95% interval.
    unsure: str | None = None  # The score that is 1 where that interval spans a cut-off.
    is_level: bool = False  # The difficulty that training has reached. Where that adapts, it replaces the main scores.
    is_answer: bool = False  # What someone said about themselves. It is in people.csv, and can be a covariate.
    is_accuracy: bool | None = None  # Whether it counts for someone who guessed. Left out, its name and kind decide.

    @property
    def counts_for_a_guesser(self) -> bool:
        """Shares, counts and training levels do. Times, slopes and fits do not."""
        if self.is_accuracy is not None:
            return self.is_accuracy
        if self.across_days or self.is_level or unit_of(self.name) == "%" or "accuracy" in self.name:
            return True
        return self.kind in (int, bool) and not unit_of(self.name)


@dataclass(frozen=True)
class Curve:
    """A plot of a detail table: the group's mean `y` at each `x`, one line for each `series`."""

    title: str
    detail: str
    x: str
    y: str
    x_label: str
    y_label: str
    series: str | None = None


def time_curve(title: str, detail: str, x: str, x_label: str, series: str | None = None) -> Curve:
    return Curve(title, detail, x=x, y="mean_rt_ms", x_label=x_label, y_label="Mean time (ms)", series=series)


def accuracy_curve(title: str, detail: str, x: str, x_label: str, series: str | None = None) -> Curve:
    return Curve(title, detail, x=x, y="accuracy_pct", x_label=x_label, y_label="Accuracy (%)", series=series)


N_TRIALS = Score("n_trials", "Test trials.", int)
ACCURACY = Score("accuracy_pct", "Share of right answers.", label="Accuracy", main=True)
MEAN_TIME = Score("mean_rt_ms", "Mean time of right answers.", label="Mean time", main=True)
USUAL_SCORES = (N_TRIALS, ACCURACY, MEAN_TIME)
BREAKDOWN = (
    Score("trials", "Test trials.", int, "Trials"),
    Score("accuracy_pct", "Share of right answers.", label="Accuracy"),
    Score("mean_rt_ms", "Mean time of right answers.", label="Mean time"),
)


class Scorer(ABC):
    name: str
    title: str
    row: type[Trial]
    scores: tuple[Score, ...]
    # Tables with several rows per run, written as <task>_<name>.csv, and their columns.
    detail_columns: ClassVar[Mapping[str, tuple[Score, ...]]] = {}
    tabulated: str | None = None  # The detail table that is always written, and printed in the report.
    curves: tuple[Curve, ...] = ()
    strata: tuple[str, ...] = ()  # Split halves are balanced on these columns.
    own_flags: tuple[str, ...] = ()  # Yes-or-no scores that are also quality flags.
    importers: tuple[Importer, ...] = ()  # For other programs' own files of this task.
    answer: str = "response"  # The column that holds the answer, if the row has one.
    caution = ""  # What the report must say beside the scores.
    uses_every_column = True  # False lets a big batch skip the columns that are neither `needed` nor `used`.
    counted_as_words = "Trials"  # What `trials_planned` counts, for the live view.
    step_kind: StepKind = TASK_STEP

    @property
    def saved_as(self) -> str:
        """The `task` of its runs' files."""
        return self.name

    @property
    def has_results(self) -> bool:
        """False for a task such as rest, which has nothing to average or to show a participant."""
        return any(score.label or score.is_answer for score in self.scores)

    @functools.cached_property
    def columns(self) -> tuple[Column, ...]:
        return trial_columns(self.row)

    @property
    def answer_column(self) -> Column | None:
        return next((column for column in self.columns if column.name == self.answer), None)

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Every derived column, `correct` above all, worked out afresh from the needed ones."""
        return {}

    @abstractmethod
    def score(self, runs: Runs) -> Mapping[str, Array]:
        """One value per run for each of `scores`."""

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        """At least the main ones. Reliability asks for those of 400 halves of each run, so leave slow fits out."""
        return self.score(runs)

    @abstractmethod
    def methods(self, settings: Mapping[str, Any]) -> str:
        """The procedure in a few sentences, from a run's saved settings."""

    def answer_keys(self, settings: Mapping[str, Any]) -> Mapping[str, str]:
        """For the Method section: each key by what it means. By default, `odd_key` is the key for odd."""
        named = {name: key for name, key in settings.items() if name.endswith("_key") and isinstance(key, str)}
        return {name.removesuffix("_key").replace("_", " "): key for name, key in named.items()}

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Rows that cannot be scored, as a mask with the column at fault and the reason."""
        return ()

    def doubts(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Rows that are scored but look wrong, as a mask with the column and a warning. `{}` is their number."""
        return ()

    def counted(self, runs: Runs) -> Array:
        """The rows that count towards `trials_planned`."""
        return runs.every_row

    def scored(self, runs: Runs) -> Array:
        """The rows that `analyze --by` takes. All, unless some are saved and never scored."""
        return runs.every_row

    def counted_so_far(self, runs: Runs) -> Array:
        """For the live view: the rows that count, and any that will once their block is finished."""
        return self.counted(runs)

    def complete(self, runs: Runs) -> Array:
        """Whether each run has all the trials that were planned. With no plan on record, it does."""
        complete: Array = ~(runs.count(self.counted(runs)) < runs.max(runs["trials_planned"]))
        return complete

    def chance(self, runs: Runs) -> Array:
        """Each row's chance of a right guess, or NaN. By default, one in the number of answers that are declared."""
        answer, alternatives = self.answer_column, 0
        if answer:
            alternatives = 2 if answer.kind is bool else len(answer.levels)
        return np.full(len(runs.index), 1 / alternatives if alternatives > 1 else np.nan)

    def guessed(self, runs: Runs) -> Array:
        """Whether each run cannot be told from guessing. Its accuracy then counts, and its times and fits do not."""
        return guessing.is_like_guessing(runs, self.chance(runs))

    def not_done(self, runs: Runs) -> Array:
        """Whether the task was not done at all in each run. By default: nothing right, or one answer throughout."""
        not_done = guessing.has_nothing_right(runs)
        answer = self.answer_column
        if answer and (self.uses_every_column or answer.role != "extra"):
            not_done |= guessing.has_one_answer(runs, self.answer, self.chance(runs))
            was_answered = ~runs.has(self.answer, None) | ~np.isnan(runs["rt_ms"]) | (runs["correct"] == 1)
            not_done |= (runs.count() > 0) & (runs.count(was_answered) == 0)
        return not_done

    def in_mean_time(self, runs: Runs) -> Array:
        """The rows whose times make a run's mean: the right answers, or all rows in a run where none can be wrong."""
        can_be_wrong = runs.count(~np.isnan(runs["correct"])) > 0
        rows: Array = self.scored(runs) & ((runs["correct"] == 1) | ~can_be_wrong[runs.index])
        return rows

    def speeded(self, runs: Runs) -> Array:
        """The rows whose time matters, and which are checked for anticipations and hardware timing."""
        return self.scored(runs)

    def level_settings(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        """The settings that only say where an adaptive run begins. Runs that differ in them are still pooled."""
        return ()

    def cutoffs_apply(self, summary: pd.DataFrame) -> bool:
        """Whether the scores' cut-offs were set for runs such as these."""
        return True

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        return {}

    def level_values(self, runs: Runs) -> Mapping[Score, Array]:
        """Each row's value of any scores that `analyze --by` should average, beside accuracy and time."""
        return {}

    def items(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Runs by items, for scores whose reliability is Cronbach's alpha instead of split-half."""
        return {}


def is_complete(scorer: Scorer, runs: Runs) -> Array:
    """A run with no test rows never is, whatever its scorer says."""
    complete: Array = scorer.complete(runs) & (runs.count() > 0)
    return complete


def usual_scores(runs: Runs) -> dict[str, Array]:
    """The values of USUAL_SCORES. A trial that has no right answer stays out of the accuracy."""
    right = runs["correct"] == 1
    return {
        "n_trials": runs.count(),
        "accuracy_pct": runs.percent(right, ~np.isnan(runs["correct"])),
        "mean_rt_ms": runs.mean(runs["rt_ms"], right),
    }


def bad_flashes(runs: Runs) -> Array:
    """How many rows have `flash_ok` 0. Empty for a run that never says."""
    flash_ok = runs["flash_ok"]
    return np.where(runs.count(~np.isnan(flash_ok)) > 0, runs.count(flash_ok == 0), np.nan)


def listed(items: Iterable[object]) -> str:
    """For prose: `a, b and c`, with hyphens in the place of underscores."""
    return in_words(items).replace("_", "-")


def practice_methods(settings: Mapping[str, Any], setting: str = "practice_trials", noun: str = "trial") -> str:
    """For prose: `4 practice trials`, with the rule for repeating them if there was one."""
    practice = counted_as(settings[setting], f"practice {noun}")
    if settings.get("practice_rounds", 1) == 1 or not settings[setting]:
        return practice
    return f"{practice} (up to {settings['practice_rounds']} rounds, until {settings['practice_pass_pct']:g}% passed)"


def reasons(tests: Mapping[str, Array]) -> Array:
    """For each run, the name of the first test that it meets, or None."""
    first = np.select(list(tests.values()), range(len(tests)), len(tests))
    return np.array([*tests, None], dtype=object).take(first)
