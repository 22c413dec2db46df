"""Matching the codes that we sent with those an amplifier recorded, on a clock with its own start and speed."""

from dataclasses import dataclass

import numpy as np

from analysis.runs import Array

ANCHOR_CODES = 24  # Few enough that drift does not matter, and enough that chance does not.
ANCHOR_TRIES = 12
FEWEST_FOR_A_LINE = 3
MAX_DRIFT = 0.005  # How much the speeds of the two clocks may differ, as a share.
BASE_TOLERANCE_S = 0.012
# A longer row of unmatched codes at either end may lie beyond a pause, so the line is not extended over it.
LONGEST_EXTRAPOLATION = 7
NO_PARTNER = -1
_CODES_APART_S = 1e6


@dataclass(frozen=True)
class Codes:
    """Holds a series of trigger codes, each with its time."""

    times_s: Array
    values: Array

    def where(self, kept: Array | slice) -> "Codes":
        """Return only the codes that a mask, an array of positions or a slice selects."""
        return Codes(self.times_s[kept], self.values[kept])

    def all_alike(self) -> "Codes":
        """Return the same times with every value set to 1, so that only the timing can match."""
        return Codes(self.times_s, np.ones_like(self.values))


@dataclass(frozen=True)
class Line:
    """Relates the booth's clock to the recording's clock."""

    slope: float
    offset_s: float

    def convert(self, booth_times_s: Array) -> Array:
        """Return what the recording's clock showed at these times."""
        return self.slope * booth_times_s + self.offset_s


@dataclass(frozen=True)
class Match:
    """Pairs sent codes with recorded codes along one line."""

    line: Line
    partners: Array  # For each sent code, the position of the recorded code, or NO_PARTNER.

    @property
    def count(self) -> int:
        """Count the pairs."""
        return int((self.partners != NO_PARTNER).sum())


def match_codes(sent: Codes, recorded: Codes, sample_s: float) -> Match:
    """Find the longest stretch of the sent codes that one line explains. `sample_s` is the length of one sample.

    A few neighbouring codes, the anchor, give a first offset between the clocks. The match is then widened step by
    step, and the line is fitted again as it grows. Anchors are tried along the run until most codes are matched.
    """
    tolerance_s = BASE_TOLERANCE_S + sample_s
    sent_count = len(sent.values)
    last_start = max(0, sent_count - ANCHOR_CODES)
    anchor_starts = np.unique(np.linspace(0, last_start, ANCHOR_TRIES).astype(int))

    best = Match(Line(slope=1.0, offset_s=0.0), np.full(sent_count, NO_PARTNER))
    for anchor_start in anchor_starts:
        anchor = sent.where(slice(anchor_start, anchor_start + ANCHOR_CODES))
        offset_s = _commonest_offset_s(anchor, recorded, tolerance_s)
        if offset_s is None:
            continue
        first_line = Line(slope=1.0, offset_s=offset_s)
        match = _widen_match(sent, recorded, first_line, anchor_start + ANCHOR_CODES // 2, tolerance_s)
        if match.count > best.count:
            best = match
        if best.count > sent_count / 2:
            break
    return best


def _commonest_offset_s(anchor: Codes, recorded: Codes, tolerance_s: float) -> float | None:
    """Return the offset between the clocks on which most pairs of equal codes agree, or None if no codes are equal."""
    # Both arrays have a row for each code of the anchor and a column for each recorded code.
    is_same_code = anchor.values[:, None] == recorded.values
    all_offsets_s = recorded.times_s - anchor.times_s[:, None]
    offsets_s = np.sort(all_offsets_s[is_same_code])
    if len(offsets_s) == 0:
        return None
    # Each offset opens a window two tolerances wide, and the window that holds the most offsets wins.
    window_ends = np.searchsorted(offsets_s, offsets_s + 2 * tolerance_s)
    votes = window_ends - np.arange(len(offsets_s))
    winner = int(votes.argmax())
    return float(np.median(offsets_s[winner : window_ends[winner]]))


def _widen_match(sent: Codes, recorded: Codes, line: Line, centre: int, tolerance_s: float) -> Match:
    """Match ever more codes around the sent code at position `centre`, and fit the line again at each step."""
    sent_count = len(sent.values)
    distance_from_centre = np.abs(np.arange(sent_count) - centre)
    reach = ANCHOR_CODES // 2
    while reach < 4 * max(sent_count, ANCHOR_CODES):
        partners = _find_partners(sent, recorded, line, tolerance_s)
        partners = np.where(distance_from_centre <= reach, partners, NO_PARTNER)
        partners = _keep_densest_stretch(partners)
        is_matched = partners != NO_PARTNER
        line = _fit_line(sent.times_s[is_matched], recorded.times_s[partners[is_matched]]) or line
        reach *= 2
    partners = _find_partners(sent, recorded, line, tolerance_s)
    return Match(line, _keep_densest_stretch(partners))


def _keep_densest_stretch(partners: Array) -> Array:
    """Keep only the stretch in which matches most outnumber misses.

    Beyond a pause in the recording, some codes meet the line by chance.
    """
    # A match scores 1 and a miss −1. The stretch wanted is the one over which the running score rises most.
    scores = np.where(partners != NO_PARTNER, 1, -1)
    running_score = np.concatenate([[0], np.cumsum(scores)])
    rise = running_score - np.minimum.accumulate(running_score)
    end = int(rise.argmax())
    start = int(running_score[: end + 1].argmin())

    kept = partners.copy()
    if start > LONGEST_EXTRAPOLATION:
        kept[:start] = NO_PARTNER
    if len(partners) - end > LONGEST_EXTRAPOLATION:
        kept[end:] = NO_PARTNER
    return kept


def _fit_line(sent_times_s: Array, recorded_times_s: Array) -> Line | None:
    """Fit a line by least squares. Return None if the points are too few, or if no real clock drifts so much."""
    if len(sent_times_s) < FEWEST_FOR_A_LINE or np.ptp(sent_times_s) == 0:
        return None
    slope, offset_s = np.polyfit(sent_times_s, recorded_times_s, 1)
    if abs(slope - 1) <= MAX_DRIFT:
        return Line(float(slope), float(offset_s))
    return None


def _find_partners(sent: Codes, recorded: Codes, line: Line, tolerance_s: float) -> Array:
    """Pair a sent code with a recorded code of the same value, where each is the other's nearest in time."""
    # Each value gets a far-off part of one time line to itself, so that one search pairs the codes of all values.
    sent_places = line.convert(sent.times_s) + _CODES_APART_S * sent.values
    recorded_places = recorded.times_s + _CODES_APART_S * recorded.values
    nearest_recorded = _nearest_positions(sent_places, recorded_places)
    nearest_sent = _nearest_positions(recorded_places, sent_places)
    is_mutual = nearest_sent[nearest_recorded] == np.arange(len(sent_places))
    is_close = np.abs(recorded_places[nearest_recorded] - sent_places) <= tolerance_s
    return np.where(is_mutual & is_close, nearest_recorded, NO_PARTNER)


def _nearest_positions(places: Array, candidates: Array) -> Array:
    """Return, for each place, the position of the nearest candidate."""
    order = np.argsort(candidates, kind="stable")
    ascending = candidates[order]
    midpoints = (ascending[1:] + ascending[:-1]) / 2
    positions: Array = order[np.searchsorted(midpoints, places)]
    return positions
