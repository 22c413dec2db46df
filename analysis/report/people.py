"""The report's page for each participant."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from analysis.cohort.counting import reason_in_words
from analysis.report.formatting import Table, heading, number, text
from analysis.report.section import Section
from analysis.scorer import Score

MOST_COLUMNS = 3


@dataclass(frozen=True)
class TaskCard:
    table: Table
    trends: Mapping[str, str]  # Sparkline points by label.
    notes: Sequence[str]


@dataclass
class Page:
    arm: str = ""
    cards: list[TaskCard] = field(default_factory=list)


def pages(sections: Iterable[Section]) -> dict[tuple[str, bool], Page]:
    """By participant and whether they are simulated. Someone whose data may not be used has none."""
    found: dict[tuple[str, bool], Page] = defaultdict(Page)
    for section in sections:
        by_person = defaultdict(list)
        for run in section.measure.every.to_dict("records"):
            if section.sample.person(run["participant"]).allows_use:
                by_person[run["participant"]].append(run)
        labelled = [score for score in section.measure.scorer.scores if score.label]
        decimals = {score: section.decimals(score) if score.kind is float else 0 for score in labelled}
        for participant, runs in by_person.items():
            page = found[participant, section.sample.simulated]
            page.arm = text(runs[0]["arm"], page.arm)
            page.cards.append(_card(section.measure.title, runs, decimals))
    return dict(sorted(found.items()))


def _card(title: str, runs: Sequence[Mapping[str, Any]], decimals: Mapping[Score, int]) -> TaskCard:
    shown = runs if len(runs) <= MOST_COLUMNS else [runs[0], runs[-1]]
    scores = [one for one in decimals if any(pd.notna(run[one.name]) for run in shown)]
    table = Table(
        title + (f" (first and last of {len(runs)} runs)" if len(runs) > len(shown) else ""),
        ["", *map(_name, shown)],
        [[heading(score), *(_cell(run, score, decimals[score]) for run in shown)] for score in scores],
    )
    series = {
        one.label: [run[one.name] for run in runs if pd.notna(run[one.name])] for one in scores if one.across_days
    }
    notes = [
        f"{_name(run)}: {run['flags'].replace(' ', ', ').replace('_', ' ')}" for run in runs if pd.notna(run["flags"])
    ]
    for run in (run for run in runs if not run["times_count"]):
        what = "only its accuracy counts" if run["run_counts"] else "it does not count"
        notes.append(f"{_name(run)}: {what}: {reason_in_words(run['not_counted_because'], run['_details'])}")
    return TaskCard(
        table,
        {label: " ".join(_sparkline(values)) for label, values in series.items() if _is_a_trend(values)},
        notes,
    )


def _name(run: Mapping[str, Any]) -> str:
    return str(run["visit_name"]) + (f", run {run['run']}" if run["run"] > 1 else "")


def _cell(run: Mapping[str, Any], score: Score, decimals: int) -> str:
    value = number(run[score.name], decimals=decimals)
    if not score.interval or pd.isna(run[score.interval[0]]):
        return value
    low, high = (number(run[end], decimals=decimals) for end in score.interval)
    is_unsure = score.unsure and pd.notna(run[score.unsure]) and run[score.unsure]
    return f"{value} [{low}, {high}]{'*' if is_unsure else ''}"


def _is_a_trend(values: Sequence[float]) -> bool:
    return len(values) > 2 and min(values) < max(values)


def _sparkline(values: Sequence[float]) -> Iterator[str]:
    """Points for an SVG polyline in a 100 by 20 box."""
    low, span = min(values), max(values) - min(values)
    for at, value in enumerate(values):
        yield f"{2 + 96 * at / (len(values) - 1):.1f},{18 - 16 * (value - low) / span:.1f}"
