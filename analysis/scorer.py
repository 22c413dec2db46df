"""What a task's scorer declares. Each `analysis/<task>.py`, and a lab's `scoring.py`, holds one as `SCORER`."""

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
from conditions.trial import SpokenTrial, Trial, trial_columns


@dataclass(frozen=True)
class Score:
    """Describes one column of results: a score of each run, or a column of a table by condition.

    Args:
        name: The column's name. End it with its unit, such as `_ms` or `_pct`.
        about: A sentence for the data dictionary.
        kind: float (the default), int, bool or str.
        label: Its heading in the report. Without one, the default, the score is not shown there.
        main: Whether it gets plots, reliability and change over visits. A main score needs a label. Default False.
        cutoffs: Values, in the score's unit, at which a result screen judges it. The report states them. Default none.
        across_days: Whether it shows training progress, and so gets a plot across days. Default False.
        has_reliability: False for a main score that half of a run's trials cannot give. Default True.
        interval: The names of the two scores that hold the ends of its 95% interval, if it has one.
        unsure: The name of the score that is 1 where that interval spans a cut-off, if there is one.
        is_level: Whether it is the difficulty that training has reached. Where the difficulty adapts, this score
            replaces the main scores as the outcome. Default False.
        is_answer: Whether it is something that participants said about themselves. Such a score is in people.csv, and
            can be a covariate. Default False.
        is_accuracy: Whether it still counts for a participant who guessed. By default, its name and kind decide.
        is_effect: Whether it is a difference or a slope, which is tested against zero. Default False.

    Example:
        Score("mean_rt_ms", "Mean time of right answers.", label="Mean time", main=True)
        Score("timeouts", "Trials with no answer.", int)
    """

    name: str
    about: str
    kind: type = float
    label: str = ""
    main: bool = False
    cutoffs: tuple[float, ...] = ()
    across_days: bool = False
    _: KW_ONLY
    has_reliability: bool = True
    interval: tuple[str, str] | None = None
    unsure: str | None = None
    is_level: bool = False
    is_answer: bool = False
    is_accuracy: bool | None = None
    is_effect: bool = False

    @property
    def is_share(self) -> bool:
        """Tell whether it is a percentage that lies from 0 to 100, as a difference of percentages does not."""
        return unit_of(self.name) == "%" and not self.is_effect

    @property
    def counts_for_a_guesser(self) -> bool:
        """Tell whether it counts for a guesser. Shares, counts and training levels do; times, slopes and fits don't."""
        if self.is_accuracy is not None:
            return self.is_accuracy
        is_training_level = self.across_days or self.is_level
        is_share = unit_of(self.name) == "%" or "accuracy" in self.name
        is_count = self.kind in (int, bool) and not unit_of(self.name)
        return is_training_level or is_share or is_count


@dataclass(frozen=True)
class Curve:
    """Describes a plot in the report: the group's mean of one column of a detail table, at each value of another.

    Args:
        title: The plot's title.
        detail: The detail table, by its name in the scorer's `detail_columns`.
        x: The table's column that runs along the horizontal axis.
        y: The table's column that is averaged.
        x_label: The label of the horizontal axis, with its unit.
        y_label: The label of the vertical axis, with its unit.
        series: A column whose values each get a line. By default, each arm gets a line.

    Example:
        Curve("Time by digit", "digits", x="digit", y="mean_rt_ms", x_label="Digit", y_label="Mean time (ms)")
    """

    title: str
    detail: str
    x: str
    y: str
    x_label: str
    y_label: str
    series: str | None = None


def time_curve(title: str, detail: str, x: str, x_label: str, series: str | None = None) -> Curve:
    """Return a Curve of a detail table's `mean_rt_ms`."""
    return Curve(title, detail, x=x, y="mean_rt_ms", x_label=x_label, y_label="Mean time (ms)", series=series)


def accuracy_curve(title: str, detail: str, x: str, x_label: str, series: str | None = None) -> Curve:
    """Return a Curve of a detail table's `accuracy_pct`."""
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
"""The three columns that `Runs.breakdown` gives for each condition. Declare them after the condition's own columns.

Example:
    detail_columns = {"digits": (Score("digit", "The digit shown.", int), *BREAKDOWN)}
"""


class Scorer(ABC):
    """Turns a task's saved trials into scores. The result screen and `numbooth analyze` both use it.

    A subclass must set `name`, `title`, `row` and `scores`, and define `score` and `methods`. The rest is optional.

    Most methods take `runs`, a `Runs` with the test trials of many runs. They return either one value for each run, or
    a mask: True or False for each row. `settings` are the settings that one run was saved with, by name.

    Attributes:
        name: The task's name, which is that of its folder.
        title: The task's heading in the report.
        row: The class of the task's saved rows.
        scores: The columns that `score` gives.
        detail_columns: The columns of each table that `details` gives. Each is written as <task>_<table>.csv.
        tabulated: The detail table that is printed in the report, and is written even with --no-report.
        curves: The plots of the detail tables.
        strata: The columns on which the two halves of a run are balanced, for split-half reliability.
        derived_strata: Those of `strata` that `derive` adds, and that the row does not have.
        own_flags: The names of yes-or-no scores that are also quality flags.
        answer: The column that holds the answer, if the row has one. Default "response".
        caution: A sentence that the report puts beside the scores.
        references: The works that `methods` cites, in APA style. The report lists those that its text has cited.
        usual_trials: For some columns, the values whose trials go into the cells of `analyze --within`.
        uses_every_column: False lets a big batch skip the columns that are marked neither "needed" nor "used".
        depends_on_order: True where `derive` looks at the trials before each. It is then also shown the trials that a
            map drops. Default False.
        sequence_columns: The columns whose cells hold several items, which a map must leave whole. Default none.
        counted_as_words: What `trials_planned` counts, for the live view. Default "Trials".
        step_kind: Whether this is a task or a form, and so whether it has reaction times.

    Example:
        class Scoring(Scorer):
            name = "parity"
            title = "Parity judgement"
            row = Row
            scores = (Score("accuracy_pct", "Share of right answers.", label="Accuracy", main=True),)

            def score(self, runs):
                return {"accuracy_pct": runs.percent(runs["correct"] == 1)}

            def methods(self, settings):
                return f"Participants judged the digits {listed(settings['digits'])} as odd or even."

        SCORER = Scoring()
    """

    name: str
    title: str
    row: type[Trial]
    scores: tuple[Score, ...]
    detail_columns: ClassVar[Mapping[str, tuple[Score, ...]]] = {}
    tabulated: str | None = None
    curves: tuple[Curve, ...] = ()
    strata: tuple[str, ...] = ()
    derived_strata: tuple[str, ...] = ()
    own_flags: tuple[str, ...] = ()
    answer: str = "response"
    caution = ""
    references: tuple[str, ...] = ()
    usual_trials: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    uses_every_column = True
    depends_on_order = False
    sequence_columns: tuple[str, ...] = ()
    counted_as_words = "Trials"
    step_kind: StepKind = TASK_STEP

    @property
    def saved_as(self) -> str:
        """Return the `task` that its runs' files are saved under. For a task, that is its name."""
        return self.name

    @property
    def has_results(self) -> bool:
        """Tell whether there is anything to average or to show a participant. A task such as rest has nothing."""
        return any(score.label or score.is_answer for score in self.scores)

    @property
    def takes_spoken_answers(self) -> bool:
        """Tell whether its rows have the columns of spoken answers."""
        return issubclass(self.row, SpokenTrial)

    @functools.cached_property
    def columns(self) -> tuple[Column, ...]:
        """Return the columns of the task's trials file, in order."""
        return trial_columns(self.row)

    @property
    def answer_column(self) -> Column | None:
        """Return the column that `answer` names, or None if the row has no such column."""
        for column in self.columns:
            if column.name == self.answer:
                return column
        return None

    # Checking the trials that were read.

    def faults(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Name the rows that cannot be scored, and so keep their run out. By default there are none.

        Args:
            trials: Every row that was read, practice included.

        Returns:
            For each kind of fault: a mask of the rows, the column at fault, and words that follow "the cell".

        Example:
            def faults(self, trials):
                yield trials["digit"] > 9, "digit", "has more than one digit"
        """
        return ()

    def doubts(self, trials: pd.DataFrame) -> Iterable[tuple[pd.Series, str, str]]:
        """Name the rows that are scored but look wrong, and so get a warning. By default there are none.

        Args:
            trials: Every row that was read, practice included.

        Returns:
            For each kind of doubt: a mask of the rows, the column, and a warning in which `{}` is the number of rows.

        Example:
            def doubts(self, trials):
                yield trials["digit"] == 0, "digit", "{} rows show 0, which many people do not know to be even."
        """
        return ()

    def derive(self, trials: pd.DataFrame) -> Mapping[str, Any]:
        """Work out `correct`, and any other derived column, afresh from the needed ones. By default there are none.

        Args:
            trials: Every row that was read, practice included.

        Example:
            def derive(self, trials):
                truth = np.where(trials["digit"] % 2 == 1, "odd", "even")
                return {"correct": trials["response"] == truth}
        """
        return {}

    # Scoring.

    @abstractmethod
    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Return each of `scores` by name, with one value for each run.

        Args:
            runs: The test trials. A time that the analysis trimmed is NaN, like one that never came.

        Example:
            def score(self, runs):
                return {"mean_rt_ms": runs.mean(runs["rt_ms"], where=runs["correct"] == 1)}
        """

    def main_scores(self, runs: Runs) -> Mapping[str, Array]:
        """Return at least the main scores, for reliability. By default, this is `score`.

        Reliability scores 400 halves of each run, so define this to leave slow fits out.

        Args:
            runs: The test trials, with each half as a run of its own.

        Example:
            def main_scores(self, runs):
                return {"accuracy_pct": runs.percent(runs["correct"] == 1)}
        """
        return self.score(runs)

    def details(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Return each table of `detail_columns` by name. A table has `run_index` and its declared columns.

        Args:
            runs: The test trials.

        Example:
            def details(self, runs):
                return {"digits": runs.breakdown("digit")}
        """
        return {}

    def level_values(self, runs: Runs) -> Mapping[Score, Array]:
        """Return more measures for `analyze --by` to average beside accuracy and time, with one value for each row.

        Args:
            runs: The scored test trials.

        Example:
            def level_values(self, runs):
                error = Score("error", "Mean distance from the target.", label="Error")
                return {error: np.abs(runs["response"] - runs["target"])}
        """
        return {}

    def items(self, runs: Runs) -> Mapping[str, pd.DataFrame]:
        """Return a table for each score whose reliability is Cronbach's alpha, with runs as rows and items as columns.

        By default there are none, and reliability comes from random split halves.

        Args:
            runs: The test trials.

        Example:
            def items(self, runs):
                rows = pd.DataFrame({"run": runs.index, "item": runs["item"], "correct": runs["correct"]})
                return {"accuracy_pct": rows.pivot(index="run", columns="item", values="correct")}
        """
        return {}

    # Which rows count for what.

    def counted(self, runs: Runs) -> Array:
        """Return a mask of the rows that count towards `trials_planned`. By default, all do.

        Args:
            runs: The test trials.

        Example:
            def counted(self, runs):
                return ~runs.has("kind", "filler")
        """
        return runs.every_row

    def counted_so_far(self, runs: Runs) -> Array:
        """Return a mask of the rows that the live view counts. By default, those of `counted`.

        Define it where rows count only once their block is finished, so that the view moves on within a block.

        Args:
            runs: The test trials so far of the run that is going on.

        Example:
            def counted_so_far(self, runs):
                return runs.every_row
        """
        return self.counted(runs)

    def scored(self, runs: Runs) -> Array:
        """Return a mask of the rows that are scored, which `analyze --by` takes. By default, all are.

        Args:
            runs: The test trials.

        Example:
            def scored(self, runs):
                return ~runs.has("kind", "warm_up")
        """
        return runs.every_row

    def speeded(self, runs: Runs) -> Array:
        """Return a mask of the rows that are checked for anticipations and hardware timing. By default, `scored`.

        Args:
            runs: The test trials.

        Example:
            def speeded(self, runs):
                return ~runs.has("kind", "recall")
        """
        return self.scored(runs)

    def in_mean_time(self, runs: Runs) -> Array:
        """Return a mask of the rows whose times make a run's mean time, and so get `time_counts`.

        By default, these are the right answers among `scored`, or all of `scored` in a run where none can be wrong.

        Args:
            runs: The test trials.

        Example:
            def in_mean_time(self, runs):
                return (runs["correct"] == 1) & runs.has("kind", "go")
        """
        run_can_be_wrong = runs.count(~np.isnan(runs["correct"])) > 0
        is_not_wrong = (runs["correct"] == 1) | ~run_can_be_wrong[runs.index]
        in_mean: Array = self.scored(runs) & is_not_wrong
        return in_mean

    def chance(self, runs: Runs) -> Array:
        """Return each row's chance of a right guess, from 0 to 1, or NaN for a row that cannot be guessed.

        By default, it is one in the number of answers that the `answer` column declares.

        Args:
            runs: The test trials.

        Example:
            def chance(self, runs):
                return 1 / runs["options_shown"]
        """
        column = self.answer_column
        alternatives = 0
        if column:
            alternatives = 2 if column.kind is bool else len(column.levels)
        chance = 1 / alternatives if alternatives > 1 else np.nan
        return np.full(len(runs.index), chance)

    # Which runs count.

    def complete(self, runs: Runs) -> Array:
        """Return whether each run is complete.

        By default, a run is complete if it has `trials_planned` rows that are `counted`, or does not say how many were
        planned.

        Args:
            runs: The test trials.

        Example:
            def complete(self, runs):
                return runs.count(runs["reversal"] == 1) >= 8
        """
        planned = runs.max(runs["trials_planned"])
        falls_short: Array = runs.count(self.counted(runs)) < planned  # False where `planned` is NaN.
        return ~falls_short

    def guessed(self, runs: Runs) -> Array:
        """Return whether each run cannot be told from guessing. Its accuracy then counts, but not its times and fits.

        By default, these are the runs that are not above `chance`, except for short runs with most answers right.

        Args:
            runs: The test trials.

        Example:
            def guessed(self, runs):
                return runs.percent(runs["correct"] == 1, where=runs.has("kind", "easy")) < 60
        """
        return guessing.is_like_guessing(runs, self.chance(runs))

    def not_done(self, runs: Runs) -> Array:
        """Return whether the task was not done at all in each run. Such a run counts as a guessed run does.

        By default, these are the runs with nothing right, with one answer throughout, or with no answer at all.

        Args:
            runs: The test trials.

        Example:
            def not_done(self, runs):
                return runs.percent(runs.has("response", None)) > 90
        """
        not_done = guessing.has_nothing_right(runs)
        column = self.answer_column
        is_answer_always_read = column and (self.uses_every_column or column.role != "extra")
        if is_answer_always_read:
            not_done |= guessing.has_one_answer(runs, self.answer, self.chance(runs))
            was_answered = ~runs.has(self.answer, None) | ~np.isnan(runs["rt_ms"]) | (runs["correct"] == 1)
            not_done |= (runs.count() > 0) & (runs.count(was_answered) == 0)
        return not_done

    def level_settings(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        """Name the settings that only say where an adaptive run begins. Runs that differ in them are still pooled.

        Args:
            settings: A run's saved settings.

        Example:
            def level_settings(self, settings):
                return ("start_level",) if settings["adaptive"] else ()
        """
        return ()

    # The report.

    @abstractmethod
    def methods(self, settings: Mapping[str, Any]) -> str:
        """Describe the procedure in a few sentences, for the report's Method section.

        Args:
            settings: A run's saved settings.

        Example:
            def methods(self, settings):
                return f"Each digit was shown {settings['repeats']} times."
        """

    def answer_keys(self, settings: Mapping[str, Any]) -> Mapping[str, str]:
        """Return the key for each answer, by what the answer means, for the report's Method section.

        By default, each setting whose name ends in `_key` gives one: `odd_key` is the key for "odd".

        Args:
            settings: A run's saved settings.

        Example:
            def answer_keys(self, settings):
                return {"smaller": settings["left_key"], "larger": settings["right_key"]}
        """
        keys = {}
        for name, key in settings.items():
            if name.endswith("_key") and isinstance(key, str):
                meaning = name.removesuffix("_key").replace("_", " ")
                keys[meaning] = key
        return keys

    def cutoffs_apply(self, summary: pd.DataFrame) -> bool:
        """Tell whether the scores' cut-offs were set for runs such as these. By default they were.

        Args:
            summary: The summary's rows for the runs in the report's section.

        Example:
            def cutoffs_apply(self, summary):
                return bool((summary["protocol"] == "standard").all())
        """
        return True


def is_complete(scorer: Scorer, runs: Runs) -> Array:
    """Return whether each run is complete. A run with no test rows never is, whatever its scorer says."""
    complete: Array = scorer.complete(runs) & (runs.count() > 0)
    return complete


def usual_scores(runs: Runs) -> dict[str, Array]:
    """Return the values of USUAL_SCORES. A trial that has no right answer stays out of the accuracy."""
    is_right = runs["correct"] == 1
    return {
        "n_trials": runs.count(),
        "accuracy_pct": runs.percent(is_right, where=~np.isnan(runs["correct"])),
        "mean_rt_ms": runs.mean(runs["rt_ms"], where=is_right),
    }


def bad_flashes(runs: Runs) -> Array:
    """Count each run's rows whose `flash_ok` is 0. A run whose `flash_ok` is always empty gets NaN."""
    flash_ok = runs["flash_ok"]
    is_recorded = runs.count(~np.isnan(flash_ok)) > 0
    return np.where(is_recorded, runs.count(flash_ok == 0), np.nan)


def listed(items: Iterable[object]) -> str:
    """Join some values for a sentence, with commas and "and", and with hyphens in the place of underscores.

    Args:
        items: At least one value.

    Example:
        listed([1, 2, 3])  # "1, 2 and 3"
        listed(["small_tie", "large"])  # "small-tie and large"
    """
    return in_words(items).replace("_", "-")


def practice_methods(settings: Mapping[str, Any], setting: str = "practice_trials", noun: str = "trial") -> str:
    """Word the practice for a sentence, such as "4 practice trials", with any rule for repeating it."""
    count = settings[setting]
    practice = counted_as(count, f"practice {noun}")
    rounds = settings.get("practice_rounds", 1)
    if rounds == 1 or not count:
        return practice
    return f"{practice} (up to {rounds} rounds, until {settings['practice_pass_pct']:g}% passed)"


def spoken_methods(settings: Mapping[str, Any]) -> str:
    """Word how spoken answers were timed and entered, for the Method section."""
    who = "by the experimenter after each trial" if settings["experimenter_types"] else "from the recordings"
    return (
        "Answers were spoken and recorded. Times ran to the voice's onset, which was found automatically in each "
        f"recording. What was said was entered {who}, and times that were marked as spoilt were left out."
    )


def first_reason(tests: Mapping[str, Array]) -> Array:
    """Return for each run the first reason that applies to it, or None. `tests` says where each reason applies."""
    names = np.array([*tests, None], dtype=object)
    first_that_applies = np.select(list(tests.values()), range(len(tests)), default=len(tests))
    return names.take(first_that_applies)
