"""Which recordings belong to which run. A pulse belongs to one run, and names count only where triggers cannot tell."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.bids.behaviour import BidsRun
from analysis.eeg.locating import Found, find_in
from analysis.eeg.recording import Recording
from analysis.output.progress import track
from analysis.reading.problems import Problems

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
        while fits:
            best = max(fits, key=lambda run: (fits[run].rests_on_presses, fits[run].matched))
            rivals = [run for run in fits if _share_pulses(fits[run], fits[best])]
            alike = [run for run in rivals if fits[run].matched == fits[best].matched]
            chosen = alike if len(alike) == 1 else [run for run in alike if _is_named_for(recording, run)]
            if len(chosen) == 1:
                holders[chosen[0]].append(recording)
            else:
                doubtful.add(recording)
                message = (
                    f"This recording fits {' and '.join(run.stem for run in alike)} alike, since no presses tell them "
                    "apart, and was given to none. Put the participant's ID in its name, or use numbooth align."
                )
                problems.add("error", recording.path, message)
            fits = {run: found for run, found in fits.items() if run not in rivals}
    return holders, doubtful


def _fits(recording: Recording, events: Mapping[BidsRun, pd.DataFrame]) -> dict[BidsRun, Found]:
    """Once presses have accounted for the recording, a run is tried only if its first code is among what is left."""
    fits: dict[BidsRun, Found] = {}
    for run, coded in events.items():
        if sure := [found for found in fits.values() if found.rests_on_presses]:
            codes = sure[0].reading.codes
            claimed_s = np.concatenate([found.reading.codes.times_s[~found.unclaimed] for found in sure])
            is_claimed = np.isin(codes.times_s, claimed_s)
            if (
                is_claimed.mean() >= ACCOUNTED_FOR_FROM
                and not coded["trigger"][:1].isin(codes.values[~is_claimed]).any()
            ):
                continue
        if found := find_in(recording, coded):
            fits[run] = found
    return fits


def _share_pulses(one: Found, other: Found) -> bool:
    mine, theirs = (found.reading.codes.times_s[~found.unclaimed] for found in (one, other))
    return bool(2 * np.isin(mine, theirs).sum() > min(len(mine), len(theirs)))


def _is_named_for(recording: Recording, run: BidsRun) -> bool:
    """The ID is a whole word of the file's name, or of its folder's."""
    return run.label.casefold() in re.split(r"[\W_]+", " ".join(recording.path.parts[-2:]).casefold())
