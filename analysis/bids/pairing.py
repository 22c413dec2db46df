"""Which recordings belong to which run. A pulse belongs to one run, and names count only where triggers cannot tell."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.bids.runs import BidsRun
from analysis.eeg.locating import Found, find_in
from analysis.eeg.recording import Recording
from analysis.output.progress import track
from analysis.reading.problems import Problems
from analysis.runs import Array
from conditions.run_format.meta import moment_of

ACCOUNTED_FOR_FROM = 0.95  # A share of a recording's triggers.


def holders_of(
    events: Mapping[BidsRun, pd.DataFrame], recordings: Sequence[Recording], problems: Problems
) -> tuple[dict[BidsRun, list[Recording]], set[Recording]]:
    """Each run's recordings, and those that fit several runs alike."""
    holders: dict[BidsRun, list[Recording]] = defaultdict(list)
    doubtful = set()
    for recording in track(recordings, "Matching"):
        order = sorted(events, key=lambda run: (not _is_named_for(recording, run), bool(holders[run])))
        fits = _fits(recording, {run: events[run] for run in order})
        sure = _chosen({run: found for run, found in fits.items() if found.rests_on_presses}, recording)[0]
        # A run with few presses, such as rest, fits anyone's recording. The visit's other runs say whose this is.
        by_visit = _placed_by_the_visit(recording, sure, events)
        known = sure | by_visit
        left = {run: found for run, found in fits.items() if run not in known and not _is_taken(found, known)}
        others, ties = _chosen(left, recording)
        for run, found in (known | others).items():
            holders[run].append(found.recording)
        for alike in ties:
            doubtful.add(recording)
            message = (
                f"This recording fits {' and '.join(run.stem for run in alike)} alike, since no presses tell them "
                "apart, and was given to none. Put the participant's ID in its name, or use numbooth align."
            )
            problems.add("error", recording.path, message)
    return holders, doubtful


def _chosen(fits: Mapping[BidsRun, Found], recording: Recording) -> tuple[dict[BidsRun, Found], list[list[BidsRun]]]:
    """Of runs that claim the same pulses, the one that fits best. Also each set of runs that fit alike."""
    chosen, ties = {}, []
    while fits:
        best = max(fits.values(), key=lambda found: found.matched)
        rivals = [run for run in fits if _share_pulses(fits[run], best)]
        alike = [run for run in rivals if fits[run].matched == best.matched]
        named = alike if len(alike) == 1 else [run for run in alike if _is_named_for(recording, run)]
        if len(named) == 1:
            chosen[named[0]] = fits[named[0]]
        else:
            ties.append(alike)
        fits = {run: found for run, found in fits.items() if run not in rivals}
    return chosen, ties


def _placed_by_the_visit(
    recording: Recording, sure: Mapping[BidsRun, Found], events: Mapping[BidsRun, pd.DataFrame]
) -> dict[BidsRun, Found]:
    """Look for each other run of these runs' visits, between the runs that came before it and after it."""
    found = dict(sure)
    visits = {run.visit for run in sure}
    began = {run: moment_of(run.meta.started_at) for run in events if run.visit in visits and run.meta}
    for run in sorted((run for run in began if run not in sure), key=began.__getitem__):
        neighbours = [other for other in found if other.visit == run.visit and other in began]
        before = [_own_times_s(found[other]).min() for other in neighbours if began[other] > began[run]]
        after = [_own_times_s(found[other]).max() for other in neighbours if began[other] < began[run]]
        window = recording.between(max(after, default=-np.inf), min(before, default=np.inf))
        if (fit := find_in(window, events[run])) and not _is_taken(fit, found):
            found[run] = fit
    return {run: fit for run, fit in found.items() if run not in sure}


def _fits(recording: Recording, events: Mapping[BidsRun, pd.DataFrame]) -> dict[BidsRun, Found]:
    """Once presses have accounted for the recording, a run is tried only if its first code is among what is left."""
    fits: dict[BidsRun, Found] = {}
    for run, coded in events.items():
        if sure := [found for found in fits.values() if found.rests_on_presses]:
            codes = sure[0].reading.codes
            claimed_s = np.concatenate([_own_times_s(found) for found in sure])
            is_claimed = np.isin(codes.times_s, claimed_s)
            if (
                is_claimed.mean() >= ACCOUNTED_FOR_FROM
                and not coded["trigger"][:1].isin(codes.values[~is_claimed]).any()
            ):
                continue
        if found := find_in(recording, coded):
            fits[run] = found
    return fits


def _own_times_s(found: Found) -> Array:
    times_s: Array = found.reading.codes.times_s[~found.unclaimed]
    return times_s


def _is_taken(found: Found, known: Mapping[BidsRun, Found]) -> bool:
    return any(_share_pulses(found, other) for other in known.values())


def _share_pulses(one: Found, other: Found) -> bool:
    mine, theirs = _own_times_s(one), _own_times_s(other)
    return bool(2 * np.isin(mine, theirs).sum() > min(len(mine), len(theirs)))


def _is_named_for(recording: Recording, run: BidsRun) -> bool:
    """The ID is a whole word of the file's name, or of its folder's."""
    return run.label.casefold() in re.split(r"[\W_]+", " ".join(recording.path.parts[-2:]).casefold())
