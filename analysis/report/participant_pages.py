"""Each participant's page in participants.html."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.cohort.counting import reason_in_words
from analysis.report.formatting import Table, flags_in_words, format_number, heading
from analysis.report.section import Section
from analysis.scorer import Score

MOST_RUNS_SHOWN = 3  # Of more runs, a card shows only the first and the last.
FEWEST_FOR_A_TREND = 3
UNSURE_MARK = "*"

RunRow = Mapping[str, Any]  # A run's row of its task's summary.


@dataclass(frozen=True)
class TaskCard:
    """Holds one participant's results in one section."""

    table: Table
    trends: Mapping[str, str]  # The points of a sparkline, by the label of its score.
    notes: Sequence[str]

    @property
    def has_unsure_mark(self) -> bool:
        """Say whether the table needs the footnote on intervals that span a cut-off."""
        return UNSURE_MARK in str(self.table.rows)


@dataclass(frozen=True)
class ParticipantPage:
    """Holds all of one participant's results."""

    participant: str
    is_simulated: bool
    arm: str  # Empty outside a study.
    cards: Sequence[TaskCard]


def build_participant_pages(sections: Iterable[Section]) -> list[ParticipantPage]:
    """Return a page for each participant whose data may be used, in the order of their IDs."""
    cards = defaultdict(list)
    arms = {}
    for section in sections:
        labelled_scores = [score for score in section.measure.scorer.scores if score.label]
        decimals = {score: section.decimals(score) if score.kind is float else 0 for score in labelled_scores}
        for participant, runs in _usable_runs_by_participant(section).items():
            who = (participant, section.sample.simulated)
            cards[who].append(_build_card(section.measure.title, runs, decimals))
            if pd.notna(runs[0]["arm"]):
                arms[who] = str(runs[0]["arm"])

    pages = []
    for who in sorted(cards):
        participant, is_simulated = who
        pages.append(ParticipantPage(participant, is_simulated, arms.get(who, ""), cards[who]))
    return pages


def _usable_runs_by_participant(section: Section) -> dict[str, list[RunRow]]:
    runs_by_participant = defaultdict(list)
    for run in section.measure.all_runs.to_dict("records"):
        if section.sample.person(run["participant"]).allows_use:
            runs_by_participant[run["participant"]].append(run)
    return runs_by_participant


def _build_card(title: str, runs: Sequence[RunRow], decimals: Mapping[Score, int]) -> TaskCard:
    """Return the card of one participant's runs. `decimals` has an entry for each score that may be shown."""
    shown_runs = runs
    if len(runs) > MOST_RUNS_SHOWN:
        shown_runs = [runs[0], runs[-1]]
        title += f" (first and last of {len(runs)} runs)"

    rows = []
    trends = {}
    for score in decimals:
        if all(pd.isna(run[score.name]) for run in shown_runs):
            continue
        cells = [_score_cell(run, score, decimals[score]) for run in shown_runs]
        rows.append([heading(score), *cells])
        if score.across_days:
            values = [run[score.name] for run in runs if pd.notna(run[score.name])]
            if len(values) >= FEWEST_FOR_A_TREND and min(values) < max(values):
                trends[score.label] = _sparkline_points(values)

    header = ["", *(_name_run(run) for run in shown_runs)]
    return TaskCard(Table(title, header, rows), trends, _notes_on(runs))


def _name_run(run: RunRow) -> str:
    if run["run"] > 1:
        return f"{run['visit_name']}, run {run['run']}"
    return str(run["visit_name"])


def _score_cell(run: RunRow, score: Score, decimals: int) -> str:
    """Return a run's score, with its interval if it has one."""
    value = format_number(run[score.name], decimals=decimals)
    if not score.interval:
        return value
    low_column, high_column = score.interval
    if pd.isna(run[low_column]):
        return value
    low = format_number(run[low_column], decimals=decimals)
    high = format_number(run[high_column], decimals=decimals)
    is_unsure = score.unsure and pd.notna(run[score.unsure]) and run[score.unsure]
    mark = UNSURE_MARK if is_unsure else ""
    return f"{value} [{low}, {high}]{mark}"


def _notes_on(runs: Sequence[RunRow]) -> list[str]:
    """Name each run's flags, and then each run that does not count in full."""
    notes = [f"{_name_run(run)}: {flags_in_words(run['flags'])}" for run in runs if pd.notna(run["flags"])]
    for run in runs:
        if not run["times_count"]:
            verdict = "only its accuracy counts" if run["run_counts"] else "it does not count"
            reason = reason_in_words(run["not_counted_because"], run["_details"])
            notes.append(f"{_name_run(run)}: {verdict}: {reason}")
    return notes


def _sparkline_points(values: Sequence[float]) -> str:
    """Return the points of an SVG polyline in a box of 100 by 20, with a margin of 2. In SVG, y points down."""
    lowest = min(values)
    value_range = max(values) - lowest
    points = []
    for index, value in enumerate(values):
        x = 2 + 96 * index / (len(values) - 1)
        y = 18 - 16 * (value - lowest) / value_range
        points.append(f"{x:.1f},{y:.1f}")
    return " ".join(points)
