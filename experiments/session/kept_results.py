"""One participant's scores across tasks, worked out afresh from their saved runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis.cohort.cohort import cohort_of
from analysis.cohort.counting import reason_in_words
from analysis.cohort.rules import Rules
from analysis.cohort.task_cohort import TaskCohort
from analysis.reading.trials import read_trials, usable_scorers
from analysis.records.data_folder import records_for
from analysis.records.problems import Problems
from analysis.records.run_format.names import RunFiles
from analysis.report.formatting import heading, number
from analysis.scorer import Scorer
from analysis.summary import plain_values
from conditions.config.ids import folded
from conditions.config.wording import Wording
from conditions.study.lab_code import mistakes_named
from experiments.booth.card import Card
from experiments.task import AnyTask


@dataclass(frozen=True)
class Result:
    scorer: Scorer
    score: Mapping[str, Any]  # The run's row of the summary.

    @property
    def is_sound(self) -> bool:
        """Whether the run counts, or would if it were the only one of its visit."""
        return bool(self.score["run_counts"]) or self.score["not_counted_because"] == "repeat"

    @property
    def verdict(self) -> str:
        """For the operator: why the run, or its times, do not count. Empty if all of it does."""
        if not (reason := self.score["not_counted_because"]):
            return ""
        what = "Only its accuracy counts" if self.score["run_counts"] else "Does not count"
        return f"{what}: {reason_in_words(reason, self.score['_details'])}"

    @property
    def day(self) -> str:
        """By the booth's own calendar. Empty where the data do not say."""
        return str(self.score["started_at"] or "")[:10]

    @property
    def main_figures(self) -> str:
        """For the operator. A training level is not among them, since it would give the arm away."""
        shown = [one for one in self.scorer.scores if one.main and self.score[one.name] is not None]
        return ", ".join(f"{heading(one)} {number(self.score[one.name], one.name)}" for one in shown)


def results_in(task: TaskCohort) -> list[Result]:
    """Give each of a task's runs with its own scores, and the cohort's verdict on it."""
    return [Result(task.scorer, plain_values(row)) for row in task.every.to_dict("records")]


def results_of(paths: Sequence[Path], participant: str, study_folder: Path | None, problems: Problems) -> list[Result]:
    """Give one person's runs by their dates, or else their sessions. Real ones leave out any that are simulated."""
    theirs = {}
    for name, data in read_trials(paths, usable_scorers(study_folder, problems), problems, every_column=False).items():
        is_theirs = [folded(one) == folded(participant) for one in data.runs["participant"]]
        if any(is_theirs):
            theirs[name] = data.only(is_theirs)
    # Which procedure is the usual one cannot be seen from one person's runs.
    cohort = cohort_of(theirs, paths, records_for(paths), problems, rules=Rules(include=("other_procedure",)))
    results = [result for task in cohort.tasks.values() for result in results_in(task)]
    results = [one for one in results if not one.score["simulated"]] or results
    return sorted(results, key=lambda one: (one.score["started_at"] or "", one.score["session"], one.score["run"]))


def results_by_step(
    runs: Sequence[RunFiles], study_folder: Path | None, problems: Problems
) -> dict[str | None, Result]:
    """Give the result for each step, from the runs of one person's visit: the run that counts, or else the latest."""
    results = results_of([files.trials for files in runs], runs[0].participant, study_folder, problems) if runs else []
    counting_last = sorted(results, key=lambda one: (one.score["run_counts"], one.score["run"]))
    return {one.score["_step"]: one for one in counting_last}


def plain_card(task: AnyTask, text: Wording, score: Mapping[str, Any]) -> Card:
    """What the task was and how the run went, for the participant. A lab's task may lack the strings for it."""
    with mistakes_named(task.highlights):
        tiles = list(task.highlights(text, score))
    return Card(text.strings.get("title", task.name), text.strings.get("about", ""), tiles)
