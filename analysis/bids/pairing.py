"""Which recordings belong to which run.

Presses are a participant's own, so a run with enough of them is known by its triggers alone. A run without them, such
as rest, fits anyone's recording. It is known by the other runs of its visit, or else by the file's name.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.bids.runs import BidsRun, label_for
from analysis.eeg.evidence import PRESS_EVENTS
from analysis.eeg.locating import RunPart, find_in_recording
from analysis.eeg.recording import Recording
from analysis.reading.progress import track
from analysis.records.problems import Problems
from analysis.records.run_format.meta import moment_of

ACCOUNTED_FOR_FROM = 0.95  # A share of a recording's triggers.
# In a file's name, such as ses-2, session 2 or run_1.
_SESSION_NUMBER = re.compile(r"(?<![a-z])ses(?:sion)?[-_ ]?(\d+)")
_RUN_NUMBER = re.compile(r"(?<![a-z])run[-_ ]?(\d+)")
_SESSION_OR_RUN = re.compile(r"(?<![a-z])(ses|session|run)[-_ ]?\d+")
_LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")

PartsByRun = Mapping[BidsRun, RunPart]  # Each run's part in one recording.


@dataclass(frozen=True)
class Pairing:
    """Says which recordings belong to which run."""

    recordings_by_run: Mapping[BidsRun, list[Recording]]
    doubtful: set[Recording]  # These fit some run, but nothing shows that they are that run's own.

    def recordings_of(self, run: BidsRun) -> list[Recording]:
        """List the recordings that hold a run, of which there may be none."""
        return self.recordings_by_run.get(run, [])

    def paths_of(self, runs: Iterable[BidsRun]) -> set[Path]:
        """Return the files that hold any of these runs."""
        paths: set[Path] = set()
        for run in runs:
            paths.update(recording.path for recording in self.recordings_of(run))
        return paths


def pair_recordings(
    events_by_run: Mapping[BidsRun, pd.DataFrame], recordings: Sequence[Recording], problems: Problems
) -> Pairing:
    """Decide which recordings hold each run. Report each recording that fits a run but may be someone else's."""
    recordings_by_run: dict[BidsRun, list[Recording]] = defaultdict(list)

    # First come the runs that presses identify, with the other runs of their visits.
    unproven_by_recording = {}
    for recording in track(recordings, "Matching"):
        likeliest_first = sorted(
            events_by_run, key=lambda run: (not _is_named_for(recording, run), run in recordings_by_run)
        )
        parts = _find_parts(recording, {run: events_by_run[run] for run in likeliest_first})
        by_presses = _settle_rivals({run: part for run, part in parts.items() if part.rests_on_presses}, recording)
        proven = by_presses | _find_rest_of_visits(recording, by_presses, events_by_run)
        for run, part in proven.items():
            recordings_by_run[run].append(part.recording)
        unproven_by_recording[recording] = {run: part for run, part in parts.items() if not _is_taken(part, proven)}

    # Then come the runs with few presses.
    already_paired = set(recordings_by_run)
    doubtful = set()
    for recording, unproven in unproven_by_recording.items():
        plausible = {run: part for run, part in unproven.items() if _has_a_press_or_its_name(recording, run, part)}
        chosen = _settle_rivals(plausible, recording)
        for run in chosen:
            recordings_by_run[run].append(recording)

        # A run that is already paired claims a further file only if that file has one of its presses, or its name.
        claimants = [run for run in unproven if run in plausible or run not in already_paired]
        undecided = [run.stem for run in claimants if not _is_taken(unproven[run], chosen)]
        if undecided:
            doubtful.add(recording)
            message = (
                f"This recording fits {' and '.join(undecided)}, but no presses show whose it is, so it was given to "
                "none. If it is of someone whose data were deleted, delete it too. Otherwise put the participant's ID "
                "in its name, as in sub-01_ses-1_run-1."
            )
            problems.add("error", recording.path, message)
    return Pairing(dict(recordings_by_run), doubtful)


def _find_parts(recording: Recording, events_by_run: Mapping[BidsRun, pd.DataFrame]) -> dict[BidsRun, RunPart]:
    """Look for each run in a recording, in the order given. Several runs may fit the same pulses."""
    parts: dict[BidsRun, RunPart] = {}
    for run, events in events_by_run.items():
        if not _is_worth_seeking(events, parts):
            continue
        part = find_in_recording(recording, events)
        if part:
            parts[run] = part
    return parts


def _is_worth_seeking(events: pd.DataFrame, parts_so_far: PartsByRun) -> bool:
    """Say whether to look for another run in a recording.

    Once presses have accounted for nearly all its pulses, a run is tried only if its first code is among those left.
    """
    proven_parts = [part for part in parts_so_far.values() if part.rests_on_presses]
    if not proven_parts:
        return True
    codes = proven_parts[0].reading.codes
    claimed_times_s = np.concatenate([part.matched_times_s for part in proven_parts])
    is_claimed = np.isin(codes.times_s, claimed_times_s)
    if is_claimed.mean() < ACCOUNTED_FOR_FROM:
        return True
    return bool(events["trigger"].head(1).isin(codes.values[~is_claimed]).any())


def _settle_rivals(parts: PartsByRun, recording: Recording) -> dict[BidsRun, RunPart]:
    """Keep, of the runs that claim the same pulses, the run that fits best.

    Where several fit equally well, only the file's name decides. If it does not, none of them is kept.
    """
    winners = {}
    unsettled = dict(parts)
    while unsettled:
        best_part = max(unsettled.values(), key=lambda part: part.matched)
        rivals = [run for run, part in unsettled.items() if _share_pulses(part, best_part)]
        best_runs = [run for run in rivals if parts[run].matched == best_part.matched]
        if len(best_runs) > 1:
            best_runs = [run for run in best_runs if _is_named_for(recording, run)]
        if len(best_runs) == 1:
            winner = best_runs[0]
            winners[winner] = parts[winner]
        for run in rivals:
            del unsettled[run]
    return winners


def _find_rest_of_visits(
    recording: Recording, by_presses: PartsByRun, events_by_run: Mapping[BidsRun, pd.DataFrame]
) -> dict[BidsRun, RunPart]:
    """Look for the other runs of the visits that presses have identified, each between the runs before and after it."""
    visits = {run.visit for run in by_presses}
    started_at = {run: moment_of(run.meta.started_at) for run in events_by_run if run.visit in visits and run.meta}
    other_runs = [run for run in started_at if run not in by_presses]

    known_parts = dict(by_presses)
    for run in sorted(other_runs, key=lambda run: started_at[run]):
        neighbours = [other for other in known_parts if other.visit == run.visit and other in started_at]
        earlier_parts = [known_parts[other] for other in neighbours if started_at[other] < started_at[run]]
        later_parts = [known_parts[other] for other in neighbours if started_at[other] > started_at[run]]
        start_s = max((part.matched_times_s.max() for part in earlier_parts), default=-np.inf)
        end_s = min((part.matched_times_s.min() for part in later_parts), default=np.inf)
        part = find_in_recording(recording.between(start_s, end_s), events_by_run[run])
        if part and not _is_taken(part, known_parts):
            known_parts[run] = part
    return {run: part for run, part in known_parts.items() if run not in by_presses}


def _is_taken(part: RunPart, owners: PartsByRun) -> bool:
    """Say whether a part's pulses already belong to one of these runs."""
    return any(_share_pulses(part, other) for other in owners.values())


def _share_pulses(first: RunPart, second: RunPart) -> bool:
    """Say whether two parts have more than half of the smaller part's pulses in common."""
    in_common = np.isin(first.matched_times_s, second.matched_times_s).sum()
    return bool(in_common > min(first.matched, second.matched) / 2)


def _has_a_press_or_its_name(recording: Recording, run: BidsRun, part: RunPart) -> bool:
    events = part.aligned_events
    is_recorded_press = events["event"].isin(PRESS_EVENTS) & events["recorded"]
    return bool(is_recorded_press.any()) or _is_named_for(recording, run)


def _is_named_for(recording: Recording, run: BidsRun) -> bool:
    """Say whether the name of the file or its folder has the run's whole ID, and no other session or run number."""
    name = " ".join(recording.path.parts[-2:]).casefold()
    if any(int(number) != run.session for number in _SESSION_NUMBER.findall(name)):
        return False
    if any(int(number) != run.number for number in _RUN_NUMBER.findall(name)):
        return False

    words = [label_for(word) for word in _LETTERS_AND_DIGITS.findall(_SESSION_OR_RUN.sub("", name))]
    label = label_for(run.participant.casefold())
    # P-01 is two words of a name, and one label. So every row of neighbouring words is tried.
    for start in range(len(words)):
        for end in range(start + 1, len(words) + 1):
            if "".join(words[start:end]) == label:
                return True
    return False
