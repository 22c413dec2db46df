"""Runs that a bad cell keeps out, and saying truly what became of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.reading.validation import FAULTY, NAMELESS, SOUND, UNOWNED, BadCell
from analysis.records.problems import Problems
from analysis.runs import Array

_PLACE = ["participant", "session", "run"]


def spoil_neighbours(trials: pd.DataFrame) -> list[BadCell]:
    """A row that cannot say whose it is may be missing from the run above it or the one below, so neither is used."""
    state, sources, lines = (trials[name].to_numpy() for name in ("_state", "_source", "_row"))
    owned = np.flatnonzero(state < UNOWNED)
    if len(owned) in (0, len(state)):
        return []
    unowned = np.union1d(np.flatnonzero(state == UNOWNED), _nameless_inside_a_run(trials, owned))
    after, ids, state, cells = np.searchsorted(owned, unowned), trials["run_id"].cat.codes.to_numpy(), state.copy(), []
    known = ids[owned][ids[owned] >= 0]
    for neighbours in (owned[np.maximum(after - 1, 0)], owned[np.minimum(after, len(owned) - 1)]):
        is_anothers = np.isin(ids[unowned], known) & (ids[unowned] != ids[neighbours])
        may_be_its = (sources[neighbours] == sources[unowned]) & ~is_anothers
        for row, culprit in dict(zip(neighbours[may_be_its][::-1], unowned[may_be_its][::-1], strict=True)).items():
            state[row] = FAULTY if state[row] == SOUND else state[row]
            message = f"Row {lines[culprit]} may belong to {trials['participant'].iloc[row]}'s run, next to it."
            cells.append(BadCell(int(sources[row]), int(lines[row]), message))
    trials["_state"] = state
    return list({(cell.source, cell.message): cell for cell in cells}.values())


def _nameless_inside_a_run(trials: pd.DataFrame, owned: Array) -> Array:
    """Rows that say they have no ID are nobody's, unless one person's rows stand both above and below them."""
    nameless = np.flatnonzero(trials["_state"].to_numpy() == NAMELESS)
    nameless = nameless[(owned[0] < nameless) & (nameless < owned[-1])]
    below = np.searchsorted(owned, nameless)
    people = trials["participant"].cat.codes.to_numpy()
    inside: Array = nameless[people[owned[below - 1]] == people[owned[below]]]
    return inside


def report_spoilt(
    bad_cells: Sequence[BadCell], *, spoilt: pd.DataFrame, kept: pd.DataFrame, files: Array, problems: Problems
) -> None:
    """`spoilt` holds the trials with a bad cell, and `kept` the runs that are in the results."""
    if not bad_cells:
        return
    spoilt = spoilt.fillna({"session": 1, "run": 1})
    file_of = dict(zip(kept[_PLACE].itertuples(index=False, name=None), kept["file"], strict=True))
    rows = spoilt[["_source", "_row", "_state", *_PLACE]].itertuples(index=False, name=None)
    found = {(source, line): (state, tuple(place)) for source, line, state, *place in rows}
    for cell in bad_cells:
        state, place = found[cell.source, cell.line]
        if state >= UNOWNED:
            outcome = "The row was not used."
        elif place in file_of:
            outcome = f"These rows were not used; the run of that number in the results is from {file_of[place]}."
        else:
            outcome = "Its run was left out."
        problems.add("error", files[cell.source], f"{cell.message} {outcome}", cell.line)
    # Past the first few in a file, a bad cell has no message of its own. Its run still needs one.
    named = {(cell.source, found[cell.source, cell.line][1]) for cell in bad_cells}
    for (source, line), (state, place) in found.items():
        if state < UNOWNED and place not in file_of and (source, place) not in named:
            named.add((source, place))
            message = f"Row {line} has one of those faults. Participant {place[0]}'s run was left out."
            problems.add("error", files[source], message, line)
