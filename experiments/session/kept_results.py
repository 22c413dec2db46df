"""One participant's scores across tasks, worked out afresh from their saved runs."""

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from analysis.forms.records import Record
from analysis.reading.problems import Problems
from analysis.reading.trials import TaskData, read_trials, usable_scorers
from analysis.report.formatting import heading, number
from analysis.scorer import Scorer
from analysis.statistics.quality import Rules
from analysis.summary import plain_values, score_task
from conditions.config.wording import Wording
from conditions.errors import NumboothError
from conditions.study.ids import folded
from conditions.study.lab_code import mistakes_named
from experiments.booth.card import Card
from experiments.task import AnyTask


@dataclass(frozen=True)
class Result:
    scorer: Scorer
    score: Mapping[str, Any]  # The run's row of the summary.

    @property
    def day(self) -> str:
        """By the booth's own calendar. Empty where the data do not say."""
        return str(self.score["started_at"] or "")[:10]

    @property
    def main_figures(self) -> str:
        """For the operator. A training level is not among them, since it would give the arm away."""
        shown = [one for one in self.scorer.scores if one.main and self.score[one.name] is not None]
        return ", ".join(f"{heading(one)} {number(self.score[one.name], one.name)}" for one in shown)


def scored_runs(data: TaskData, problems: Problems) -> list[Result]:
    """None for pages and consent, or where a lab's scorer fails."""
    if isinstance(data.scorer, Record):
        return []
    try:
        with mistakes_named(type(data.scorer)):
            summary = score_task(data, Rules()).summary
    except NumboothError as error:
        problems.add("error", data.scorer.name, f"No {data.scorer.name} run was scored. {error}")
        return []
    return [Result(data.scorer, plain_values(row)) for row in summary.to_dict("records")]


def results_of(paths: Iterable[Path], participant: str, lab: Path | None, problems: Problems) -> list[Result]:
    """By their dates, or else their sessions. Simulated runs count only where the ID has no real ones."""
    results: list[Result] = []
    for data in read_trials(paths, usable_scorers(lab, problems), problems, every_column=False).values():
        is_theirs = [folded(one) == folded(participant) for one in data.runs["participant"]]
        if any(is_theirs):
            results += itertools.compress(scored_runs(data, problems), is_theirs)
    results = [one for one in results if not one.score["simulated"]] or results
    return sorted(results, key=lambda one: (one.score["started_at"] or "", one.score["session"], one.score["run"]))


def plain_card(task: AnyTask, text: Wording, score: Mapping[str, Any]) -> Card:
    """What the task was and how the run went, for the participant. A lab's task may lack the strings for it."""
    with mistakes_named(task.highlights):
        tiles = list(task.highlights(text, score))
    return Card(text.strings.get("title", task.name), text.strings.get("about", ""), tiles)
