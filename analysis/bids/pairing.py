"""Which recordings belong to which run.

Presses are a person's own, so a run with enough of them is known by its triggers alone. A run without them, such as
rest, fits anyone's recording. It is known by the other runs of its visit, or else by the file's name.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.bids.runs import BidsRun, label_for
from analysis.eeg.evidence import PRESSES
from analysis.eeg.locating import Found, find_in
from analysis.eeg.recording import Recording
from analysis.reading.progress import track
from analysis.records.problems import Problems
from analysis.records.run_format.meta import moment_of
from analysis.runs import Array

ACCOUNTED_FOR_FROM = 0.95  # A share of a recording's triggers.


def holders_of(
    events: Mapping[BidsRun, pd.DataFrame], recordings: Sequence[Recording], problems: Problems
) -> tuple[dict[BidsRun, list[Recording]], set[Recording]]:
    """Give each run's recordings, and those that fit some run but cannot be told to be its own."""
    holders: dict[BidsRun, list[Recording]] = defaultdict(list)
    with_few_presses = {}
    for recording in track(recordings, "Matching"):
        order = sorted(events, key=lambda run: (not _is_named_for(recording, run), bool(holders[run])))
        fits = _fits(recording, {run: events[run] for run in order})
        sure = _chosen({run: found for run, found in fits.items() if found.rests_on_presses}, recording)
        known = sure | _placed_by_the_visit(recording, sure, events)
        for run, found in known.items():
            holders[run].append(found.recording)
        with_few_presses[recording] = {run: found for run, found in fits.items() if not _is_taken(found, known)}

    placed = {run for run, own in holders.items() if own}
    doubtful = set()
    for recording, fits in with_few_presses.items():
        # A run that is already placed takes a further file only if that has presses of its own, or its name.
        fits = {
            run: found for run, found in fits.items() if _may_be_its_own(recording, run, found) or run not in placed
        }
        chosen = _chosen({run: one for run, one in fits.items() if _may_be_its_own(recording, run, one)}, recording)
        for run in chosen:
            holders[run].append(recording)
        if unsure := [run.stem for run, found in fits.items() if not _is_taken(found, chosen)]:
            doubtful.add(recording)
            message = (
                f"This recording fits {' and '.join(unsure)}, but no presses show whose it is, so it was given to "
                "none. Put the participant's ID in its name, as in sub-01_ses-1_run-1, or use numbooth align."
            )
            problems.add("error", recording.path, message)
    return holders, doubtful


def _may_be_its_own(recording: Recording, run: BidsRun, found: Found) -> bool:
    placed = found.aligned_events
    return bool((placed["event"].isin(PRESSES) & placed["recorded"]).any()) or _is_named_for(recording, run)


def _chosen(fits: Mapping[BidsRun, Found], recording: Recording) -> dict[BidsRun, Found]:
    """Of runs that claim the same pulses, the one that fits best. Where several fit alike, only a name decides."""
    chosen = {}
    while fits:
        best = max(fits.values(), key=lambda found: found.matched)
        rivals = [run for run in fits if _share_pulses(fits[run], best)]
        alike = [run for run in rivals if fits[run].matched == best.matched]
        named = alike if len(alike) == 1 else [run for run in alike if _is_named_for(recording, run)]
        if len(named) == 1:
            chosen[named[0]] = fits[named[0]]
        fits = {run: found for run, found in fits.items() if run not in rivals}
    return chosen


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
    """The ID stands whole in the name of the file or its folder. Any session or run that is named there is this one."""
    name = " ".join(recording.path.parts[-2:]).casefold()
    for word, number in (("ses(?:sion)?", run.session), ("run", run.number)):
        if any(int(said) != number for said in re.findall(rf"(?<![a-z]){word}[-_ ]?(\d+)", name)):
            return False
    words = [
        label_for(word) for word in re.findall(r"[^\W_]+", re.sub(r"(?<![a-z])(ses|session|run)[-_ ]?\d+", "", name))
    ]
    # P-01 is two words of a name, and one label.
    joined = {"".join(words[start:end]) for end in range(len(words) + 1) for start in range(end)}
    return label_for(run.who[0].casefold()) in joined
