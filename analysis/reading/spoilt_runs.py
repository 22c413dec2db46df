"""Runs that a bad cell keeps out, and saying truly what became of them."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.reading.bad_cells import FAULTY, NAMELESS, SOUND, UNOWNED, BadCell, first_bad_cells
from analysis.reading.identity import NUMBER_WHERE_EMPTY
from analysis.records.problems import Problems
from analysis.runs import Array
from analysis.scorer import Scorer

LOOKS_LIKE_SECONDS = 20  # A file whose mean `rt_ms` is below this holds seconds.


@dataclass(frozen=True)
class _RunName:
    participant: str
    session: float
    run: float


@dataclass(frozen=True)
class _SpoiltRow:
    source: int
    line: int
    state: int
    run_name: _RunName


def mark_scorers_faults(scorer: Scorer, trials: pd.DataFrame) -> list[BadCell]:
    """Set the `_state` of the sound rows that the task's own rules refuse to FAULTY, and describe them."""
    states = trials["_state"].to_numpy().copy()
    sources = trials["_source"].to_numpy()
    lines = trials["_row"].to_numpy()

    def message_for(name: str, why: str, row: int) -> str:
        return f"Row {lines[row]}, column {name}: the cell {why}."

    bad_cells = []
    for is_refused, name, why in (*_times_in_seconds(scorer, trials), *scorer.faults(trials)):
        rows = np.flatnonzero(is_refused.to_numpy(dtype=bool) & (states == SOUND))
        states[rows] = FAULTY
        bad_cells += first_bad_cells(rows, sources, lines, functools.partial(message_for, name, why))
    trials["_state"] = states
    return bad_cells


def _times_in_seconds(scorer: Scorer, trials: pd.DataFrame) -> Iterator[tuple[pd.Series, str, str]]:
    """Find the rows of another program's files whose times are too short to be milliseconds."""
    if not scorer.step_kind.has_reaction_times or "rt_ms" not in trials:
        return
    their_times = trials["rt_ms"].where(trials["run_id"].isna())
    mean_of_file = their_times.groupby(trials["_source"]).transform("mean")
    why = 'seems to be in seconds, like the rest of its column. Give --map a file with seconds = ["rt_ms"]'
    yield (mean_of_file < LOOKS_LIKE_SECONDS) & (their_times > 0), "rt_ms", why


def mark_neighbours_of_unowned_rows(trials: pd.DataFrame) -> list[BadCell]:
    """Set the `_state` of the rows next to an unowned row to FAULTY, and describe them.

    A row that cannot say whose it is may be missing from the run above it or the run below, so neither is used.
    """
    states = trials["_state"].to_numpy().copy()
    owned = np.flatnonzero(states < UNOWNED)
    if len(owned) in (0, len(trials)):
        return []
    unowned = np.union1d(np.flatnonzero(states == UNOWNED), _nameless_rows_inside_a_run(trials, owned))
    n_owned_above = np.searchsorted(owned, unowned)
    # At the top or the bottom of the table, the one neighbour stands for both.
    neighbours_above = owned[np.maximum(n_owned_above - 1, 0)]
    neighbours_below = owned[np.minimum(n_owned_above, len(owned) - 1)]

    sources = trials["_source"].to_numpy()
    lines = trials["_row"].to_numpy()
    bad_cells = {}  # By file and message, so that nothing is said twice of a run on both sides of a row.
    for neighbours in (neighbours_above, neighbours_below):
        for neighbour, unowned_row in _rows_that_may_belong(trials, unowned, neighbours, owned).items():
            states[neighbour] = FAULTY
            participant = trials["participant"].iloc[neighbour]
            message = f"Row {lines[unowned_row]} may belong to {participant}'s run, next to it."
            cell = BadCell(int(sources[neighbour]), int(lines[neighbour]), message)
            bad_cells[cell.source, cell.message] = cell
    trials["_state"] = states
    return list(bad_cells.values())


def _nameless_rows_inside_a_run(trials: pd.DataFrame, owned: Array) -> Array:
    """Find the nameless rows that have one participant's rows both above and below them. The others are nobody's."""
    nameless = np.flatnonzero(trials["_state"].to_numpy() == NAMELESS)
    nameless = nameless[(owned[0] < nameless) & (nameless < owned[-1])]
    n_owned_above = np.searchsorted(owned, nameless)
    participants = trials["participant"].cat.codes.to_numpy()
    participant_above = participants[owned[n_owned_above - 1]]
    participant_below = participants[owned[n_owned_above]]
    inside: Array = nameless[participant_above == participant_below]
    return inside


def _rows_that_may_belong(trials: pd.DataFrame, unowned: Array, neighbours: Array, owned: Array) -> dict[int, int]:
    """Pair neighbours with the first unowned row that may belong to their run. Each unowned row has one neighbour."""
    sources = trials["_source"].to_numpy()
    run_ids = trials["run_id"].cat.codes.to_numpy()  # An empty cell is -1.
    known_run_ids = run_ids[owned][run_ids[owned] >= 0]
    is_of_another_run = np.isin(run_ids[unowned], known_run_ids) & (run_ids[unowned] != run_ids[neighbours])
    may_belong = (sources[neighbours] == sources[unowned]) & ~is_of_another_run

    unowned_by_neighbour = {}
    for index in reversed(np.flatnonzero(may_belong)):  # From the bottom up, so that the first row is what stays.
        unowned_by_neighbour[neighbours[index]] = unowned[index]
    return unowned_by_neighbour


def report_bad_cells(
    bad_cells: Sequence[BadCell],
    *,
    spoilt_trials: pd.DataFrame,
    kept_runs: pd.DataFrame,
    files: Array,
    problems: Problems,
) -> None:
    """Report each bad cell, with what became of its row or run.

    `spoilt_trials` are the rows that are not sound, and `kept_runs` are the runs in the results. `files` has the path
    of each `_source`.
    """
    if not bad_cells:
        return
    file_of_kept_run = dict(zip(_run_names(kept_runs), kept_runs["file"], strict=True))
    spoilt_rows = {(row.source, row.line): row for row in _spoilt_rows(spoilt_trials)}

    reported_runs = set()
    for cell in bad_cells:
        row = spoilt_rows[cell.source, cell.line]
        if row.state >= UNOWNED:
            outcome = "The row was not used."
        elif row.run_name in file_of_kept_run:
            other_file = file_of_kept_run[row.run_name]
            outcome = f"These rows were not used; the run of that number in the results is from {other_file}."
        else:
            outcome = "Its run was left out."
        problems.add("error", files[cell.source], f"{cell.message} {outcome}", cell.line)
        reported_runs.add((row.source, row.run_name))

    # Past the first few in a file, a bad cell has no message of its own. Its run still needs one.
    for row in spoilt_rows.values():
        cost_a_run = row.state < UNOWNED and row.run_name not in file_of_kept_run
        if cost_a_run and (row.source, row.run_name) not in reported_runs:
            reported_runs.add((row.source, row.run_name))
            participant = row.run_name.participant
            message = f"Row {row.line} has one of those faults. Participant {participant}'s run was left out."
            problems.add("error", files[row.source], message, row.line)


def _spoilt_rows(spoilt_trials: pd.DataFrame) -> list[_SpoiltRow]:
    spoilt = spoilt_trials.fillna(NUMBER_WHERE_EMPTY)
    rows = zip(spoilt["_source"], spoilt["_row"], spoilt["_state"], _run_names(spoilt), strict=True)
    return [_SpoiltRow(*row) for row in rows]


def _run_names(table: pd.DataFrame) -> list[_RunName]:
    rows = zip(table["participant"], table["session"], table["run"], strict=True)
    return [_RunName(*row) for row in rows]
