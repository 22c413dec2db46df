"""One participant's scores across tasks, worked out afresh from their saved runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis.cohort.cohort import build_cohort
from analysis.cohort.counting import reason_in_words
from analysis.cohort.rules import Rules
from analysis.cohort.task_cohort import TaskCohort
from analysis.reading.trials import read_trials, usable_scorers
from analysis.records.data_folder import records_for
from analysis.records.problems import Problems
from analysis.records.run_format.names import RunFiles
from analysis.report.formatting import format_number, heading
from analysis.scorer import Scorer
from analysis.summary import plain_values
from conditions.config.ids import folded
from conditions.config.wording import Wording
from conditions.study.lab_code import mistakes_named
from experiments.booth.card import Card
from experiments.task import AnyTask


@dataclass(frozen=True)
class Result:
    """One run's scores. `score` is the run's row of the summary, with the cohort's verdict on whether it counts."""

    scorer: Scorer
    score: Mapping[str, Any]

    @property
    def is_sound(self) -> bool:
        """Whether the run counts, or would count if it were the only one of its visit."""
        return bool(self.score["run_counts"]) or self.score["not_counted_because"] == "repeat"

    @property
    def verdict(self) -> str:
        """Why the run, or its times, do not count, for the operator. It is empty if all of the run counts."""
        reason = self.score["not_counted_because"]
        if not reason:
            return ""
        consequence = "Only its accuracy counts" if self.score["run_counts"] else "Does not count"
        return f"{consequence}: {reason_in_words(reason, self.score['_details'])}"

    @property
    def day(self) -> str:
        """The run's date by the booth's own calendar. It is empty where the data do not say."""
        started_at = str(self.score["started_at"] or "")
        return started_at[: len("YYYY-MM-DD")]

    @property
    def main_figures(self) -> str:
        """The main scores in words, for the operator. A training level is left out, as it would give the arm away."""
        figures = []
        for score in self.scorer.scores:
            if score.main and self.score[score.name] is not None:
                figures.append(f"{heading(score)} {format_number(self.score[score.name], score.name)}")
        return ", ".join(figures)


def results_in(task: TaskCohort) -> list[Result]:
    """Return the result of each of a task's runs, whether or not the run counts."""
    return [Result(task.scorer, plain_values(row)) for row in task.all_runs.to_dict("records")]


def results_of(paths: Sequence[Path], participant: str, study_folder: Path | None, problems: Problems) -> list[Result]:
    """Score one participant's runs among some files or folders, and return them by date, or else by session.

    If the participant has any real runs, their simulated runs are left out.
    """
    scorers = usable_scorers(study_folder, problems)
    data_by_task = read_trials(paths, scorers, problems, every_column=False)
    their_data_by_task = {}
    for task_name, data in data_by_task.items():
        is_theirs = [folded(run_participant) == folded(participant) for run_participant in data.runs["participant"]]
        if any(is_theirs):
            their_data_by_task[task_name] = data.only(is_theirs)

    # Which procedure is the usual one cannot be seen from one participant's runs.
    rules = Rules(include=("other_procedure",))
    cohort = build_cohort(their_data_by_task, paths, records_for(paths), problems, rules=rules)
    results = []
    for task in cohort.tasks.values():
        results += results_in(task)

    real_results = [result for result in results if not result.score["simulated"]]
    return sorted(real_results or results, key=_date_session_and_run)


def _date_session_and_run(result: Result) -> tuple[Any, ...]:
    return result.score["started_at"] or "", result.score["session"], result.score["run"]


def results_by_step(
    runs: Sequence[RunFiles], study_folder: Path | None, problems: Problems
) -> dict[str | None, Result]:
    """Return the result of each step, from the runs of one participant's visit: the run that counts, or the latest."""
    if not runs:
        return {}
    results = results_of([files.trials for files in runs], runs[0].participant, study_folder, problems)
    # The last result of a step stays in the dict, so the preferred one is sorted to the end.
    preferred_last = sorted(results, key=lambda result: (result.score["run_counts"], result.score["run"]))
    return {result.score["_step"]: result for result in preferred_last}


def plain_card(task: AnyTask, text: Wording, score: Mapping[str, Any]) -> Card:
    """Return a card that tells the participant what the task was and how the run went."""
    with mistakes_named(task.highlights):
        tiles = list(task.highlights(text, score))
    # A lab's task may lack these two strings.
    title = text.strings.get("title", task.name)
    about = text.strings.get("about", "")
    return Card(title, about, tiles)
