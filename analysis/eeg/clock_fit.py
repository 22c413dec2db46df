"""Aligning a segment's events with a recording, which may have begun late, ended early or been paused."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import SupportsFloat

import numpy as np
import pandas as pd

from analysis.eeg.matching import FEWEST_FOR_A_LINE, LONGEST_EXTRAPOLATION, NO_PARTNER, Codes, Match, match_codes
from analysis.runs import Array

ENOUGH_MATCHES = 24  # Far more than a recording of another run gives by chance.
MATCHES_BEYOND_DOUBT = 100
MIN_MATCHED_SHARE = 0.7
# Each kind of event, such as stimulus or response, must be matched this often if there are enough of it to judge by.
MIN_MATCHED_SHARE_OF_A_KIND = 0.5
FEWEST_TO_JUDGE_A_KIND = 4
FIT_DECIMALS = 4


@dataclass(frozen=True)
class Fit:
    """Says how well one line fits a stretch. The names of the fields are keys of alignment.json."""

    segment: int
    sent: int
    matched: int
    offset_s: float
    drift_ppm: float
    jitter_sd_ms: float
    jitter_max_ms: float


@dataclass(frozen=True)
class Stretch:
    """Holds the consecutive events that one line explains: a whole segment, unless the recording was paused.

    The aligned events have the columns of the run's events, and these:

    - `onset`: seconds from the recording's first sample, by the line.
    - `recorded`: whether a pulse was matched with the event.
    - `sample`: the sample of that pulse, or the sample at `onset` if the trigger was deferred or is missing.
    - `pulse`: the position of that pulse among the recording's codes, or NO_PARTNER.
    - `residual_ms`: how much later the pulse came than the line predicts.
    """

    fit: Fit
    aligned_events: pd.DataFrame


class PulsePool:
    """Holds a recording's codes, and keeps track of which of them no event has been matched with yet."""

    def __init__(self, codes: Codes, hz: float, length_s: float) -> None:
        self.codes = codes
        self.hz = hz
        self.length_s = length_s
        self.is_unclaimed: Array = np.ones(len(codes.values), dtype=bool)

    def unclaimed_between(self, start_s: float, end_s: float) -> Array:
        """Return the positions of the pulses between two times that are still free."""
        is_between = (start_s < self.codes.times_s) & (self.codes.times_s < end_s)
        return np.flatnonzero(self.is_unclaimed & is_between)

    def claim(self, positions: Array) -> None:
        """Mark pulses as matched, so that no other event gets them."""
        self.is_unclaimed[positions] = False


def aligned_events_of(stretches: Sequence[Stretch]) -> pd.DataFrame:
    """Join the aligned events of several stretches into one table."""
    return pd.concat([stretch.aligned_events for stretch in stretches])


def sent_times_s(events: pd.DataFrame) -> Array:
    """Return when each event's trigger went out, on the booth's clock. Where that is unknown, take the onset."""
    times_s: Array = events["trigger_s"].fillna(events["onset_s"]).to_numpy()
    return times_s


def fit_stretches(
    events: pd.DataFrame,
    pulses: PulsePool,
    *,
    starts_segment: bool,
    ends_segment: bool,
    from_s: float = -math.inf,
    until_s: float = math.inf,
) -> list[Stretch]:
    """Split consecutive events of one segment into the stretches that one line explains, and claim their pulses.

    The longest stretch is found first. The events before it and after it are then searched in the same way.

    Args:
        events: The column `expected` has the code that each event should have left in the recording, or 0 for none.
        pulses: The recording's codes.
        starts_segment: Whether the first event is the segment's first, and not the edge of a pause.
        ends_segment: Whether the last event is the segment's last.
        from_s: Only later pulses are considered.
        until_s: Only earlier pulses are considered.
    """
    is_expected = events["expected"].to_numpy() > 0
    candidates = pulses.unclaimed_between(from_s, until_s)
    match = _match_events(events, is_expected, pulses, candidates)
    is_matched = match.partners != NO_PARTNER
    is_whole_segment = starts_segment and ends_segment
    if not _is_convincing(is_matched[is_expected], events["event"][is_expected], len(candidates), is_whole_segment):
        return []
    pulses.claim(match.partners[is_matched])

    start, end = _matched_range(is_matched)
    stretches_before = fit_stretches(
        events.iloc[:start],
        pulses,
        starts_segment=starts_segment,
        ends_segment=False,
        from_s=from_s,
        until_s=pulses.codes.times_s[match.partners[start]],
    )
    stretches_after = fit_stretches(
        events.iloc[end:],
        pulses,
        starts_segment=False,
        ends_segment=ends_segment,
        from_s=pulses.codes.times_s[match.partners[end - 1]],
        until_s=until_s,
    )

    # A few unmatched events at an end of the segment are taken for lost triggers, and the line is extended over them.
    if starts_segment and not stretches_before and is_expected[:start].sum() <= LONGEST_EXTRAPOLATION:
        start = 0
    if ends_segment and not stretches_after and is_expected[end:].sum() <= LONGEST_EXTRAPOLATION:
        end = len(events)
    return [*stretches_before, _build_stretch(events, match, pulses, slice(start, end)), *stretches_after]


def _match_events(events: pd.DataFrame, is_expected: Array, pulses: PulsePool, candidates: Array) -> Match:
    """Match the expected events with the candidate pulses. The result counts positions among all events and pulses."""
    sent = Codes(sent_times_s(events), events["expected"].to_numpy(dtype=int))
    match = match_codes(sent.where(is_expected), pulses.codes.where(candidates), 1 / pulses.hz)
    has_partner = match.partners != NO_PARTNER
    matched_events = np.flatnonzero(is_expected)[has_partner]
    partners = np.full(len(events), NO_PARTNER)
    partners[matched_events] = candidates[match.partners[has_partner]]
    return Match(match.line, partners)


def _matched_range(is_matched: Array) -> tuple[int, int]:
    """Return the position of the first match, and the position just after the last match."""
    positions = np.flatnonzero(is_matched)
    return int(positions[0]), int(positions[-1]) + 1


def _is_convincing(is_matched: Array, event_kinds: pd.Series, candidate_count: int, is_whole_segment: bool) -> bool:
    """Say whether a match is too good to be chance. The first two arguments have an entry for each expected event."""
    match_count = int(is_matched.sum())
    needed = min(ENOUGH_MATCHES, MIN_MATCHED_SHARE * len(is_matched))
    if match_count < max(FEWEST_FOR_A_LINE, needed):
        return False

    # A few codes are found in any recording of the task. They count only where there is little else to choose from.
    if match_count < ENOUGH_MATCHES and not is_whole_segment and match_count < MIN_MATCHED_SHARE * candidate_count:
        return False

    start, end = _matched_range(is_matched)
    if match_count < MIN_MATCHED_SHARE * (end - start):
        return False
    if match_count >= MATCHES_BEYOND_DOUBT:
        return True

    # Screens at fixed intervals match in another run too, but not together with the participant's answers.
    by_kind = pd.Series(is_matched[start:end]).groupby(event_kinds.to_numpy()[start:end])
    is_mostly_missing = (by_kind.size() >= FEWEST_TO_JUDGE_A_KIND) & (by_kind.mean() < MIN_MATCHED_SHARE_OF_A_KIND)
    return not is_mostly_missing.any()


def _build_stretch(events: pd.DataFrame, match: Match, pulses: PulsePool, rows: slice) -> Stretch:
    """Put the events in `rows` on the recording's clock, and leave out those that fall outside the recording."""
    is_matched = match.partners != NO_PARTNER
    pulse_times_s = np.where(is_matched, pulses.codes.times_s[match.partners], np.nan)
    onsets_s = match.line.convert(events["onset_s"].to_numpy())
    residuals_ms = 1000 * (pulse_times_s - match.line.convert(sent_times_s(events)))
    pulse_marks_onset = is_matched & (events["trigger_status"] != "deferred").to_numpy()
    aligned_events = events.assign(
        onset=np.maximum(onsets_s, 0),
        recorded=is_matched,
        sample=np.round(np.where(pulse_marks_onset, pulse_times_s, onsets_s) * pulses.hz),
        pulse=match.partners,
        residual_ms=residuals_ms,
    )
    is_in_recording = is_matched | ((onsets_s >= 0) & (onsets_s < pulses.length_s))
    aligned_events = aligned_events.iloc[rows][is_in_recording[rows]]

    fit = Fit(
        segment=int(events["segment"].iloc[0]),
        sent=len(aligned_events),
        matched=match.count,
        offset_s=_rounded(match.line.offset_s),
        drift_ppm=_rounded(1e6 * (match.line.slope - 1)),
        jitter_sd_ms=_rounded(np.nanstd(residuals_ms)),
        jitter_max_ms=_rounded(np.nanmax(np.abs(residuals_ms))),
    )
    return Stretch(fit, aligned_events)


def _rounded(value: SupportsFloat) -> float:
    return round(float(value), FIT_DECIMALS)
