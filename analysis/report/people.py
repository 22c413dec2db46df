"""The report's page for each participant."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from analysis.report.charts import sparkline
from analysis.report.formatting import Table, heading, number, occasion, text
from analysis.report.sections import Cohort
from analysis.scorer import Score

MOST_COLUMNS = 2


@dataclass(frozen=True)
class TaskCard:
    table: Table
    trends: Mapping[str, str]  # Sparkline points by label.
    notes: Sequence[str]


@dataclass
class Page:
    arm: str = ""
    cards: list[TaskCard] = field(default_factory=list)


def pages(cohorts: Iterable[Cohort]) -> dict[tuple[str, bool], Page]:
    """By participant and whether they are simulated."""
    found: dict[tuple[str, bool], Page] = defaultdict(Page)
    for cohort in cohorts:
        by_person = defaultdict(list)
        for run in cohort.runs.to_dict("records"):
            by_person[run["participant"]].append(run)
        for participant, runs in by_person.items():
            page = found[participant, cohort.simulated]
            page.arm = text(runs[0]["arm"], page.arm)
            page.cards.append(_card(cohort, runs))
    return dict(sorted(found.items()))


def _card(cohort: Cohort, runs: Sequence[Mapping[str, Any]]) -> TaskCard:
    shown = runs if len(runs) <= MOST_COLUMNS else [runs[0], runs[-1]]
    scores = [one for one in cohort.scored.scorer.scores if one.label and any(pd.notna(run[one.name]) for run in shown)]
    table = Table(
        cohort.title + (f" (first and last of {len(runs)} runs)" if len(runs) > len(shown) else ""),
        ["", *map(_name, shown)],
        [[heading(score), *(_cell(run, score) for run in shown)] for score in scores],
    )
    series = {
        one.label: [run[one.name] for run in runs if pd.notna(run[one.name])] for one in scores if one.across_days
    }
    notes = [
        f"{_name(run)}: {run['flags'].replace(' ', ', ').replace('_', ' ')}{'; excluded' if run['excluded'] else ''}"
        for run in runs
        if pd.notna(run["flags"])
    ]
    return TaskCard(
        table,
        {label: " ".join(sparkline(values)) for label, values in series.items() if len(values) > MOST_COLUMNS},
        notes,
    )


def _name(run: Mapping[str, Any]) -> str:
    return occasion(run) + (f", run {run['run']}" if run["run"] > 1 else "")


def _cell(run: Mapping[str, Any], score: Score) -> str:
    value = number(run[score.name], score.name)
    if not score.interval or pd.isna(run[score.interval[0]]):
        return value
    low, high = (number(run[end], score.name) for end in score.interval)
    is_unsure = score.unsure and pd.notna(run[score.unsure]) and run[score.unsure]
    return f"{value} [{low}, {high}]{'*' if is_unsure else ''}"
