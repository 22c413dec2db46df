"""Matching the codes that we sent with those an amplifier recorded, on a clock with its own start and speed."""

from dataclasses import dataclass

import numpy as np

from analysis.runs import Array

ANCHOR_CODES = 24  # Few enough that drift does not matter, and enough that chance does not.
ANCHOR_TRIES = 12
MAX_DRIFT = 0.005
BASE_TOLERANCE_S = 0.012
# A longer row of unmatched codes at either end may lie beyond a pause, so the line is not extended over it.
LONGEST_EXTRAPOLATION = 7
_CODES_APART_S = 1e6  # Laid this far apart on one time line, a code's nearest neighbour has its own value.
Line = tuple[float, float]  # A slope and an offset.


@dataclass(frozen=True)
class Codes:
    times_s: Array
    values: Array

    def where(self, kept: Array) -> "Codes":
        return Codes(self.times_s[kept], self.values[kept])

    def blank(self) -> "Codes":
        """All alike, so that only their timing can match."""
        return Codes(self.times_s, np.ones_like(self.values))


@dataclass(frozen=True)
class Match:
    slope: float
    offset_s: float
    partner: Array  # For each sent code, the index of the recorded one, or −1.

    def convert(self, times_s: Array) -> Array:
        return self.slope * times_s + self.offset_s

    @property
    def count(self) -> int:
        return int((self.partner >= 0).sum())


def match(sent: Codes, recorded: Codes, sample_s: float) -> Match:
    """The longest stretch that one line explains.

    A few codes are anchored by vote, and the match is widened step by step, with the line fitted again as it grows.
    """
    tolerance_s, size = BASE_TOLERANCE_S + sample_s, len(sent.values)
    best = Match(1.0, 0.0, np.full(size, -1))
    for start in np.unique(np.linspace(0, max(0, size - ANCHOR_CODES), ANCHOR_TRIES).astype(int)):
        anchor = slice(start, start + ANCHOR_CODES)
        same = sent.values[anchor, None] == recorded.values
        gaps = np.sort((recorded.times_s - sent.times_s[anchor, None])[same])
        if not len(gaps):
            continue
        votes = np.searchsorted(gaps, gaps + 2 * tolerance_s) - np.arange(len(gaps))
        top = int(votes.argmax())
        line, reach = (1.0, float(np.median(gaps[top : top + votes[top]]))), ANCHOR_CODES // 2
        while reach < 4 * max(size, ANCHOR_CODES):
            near = np.abs(np.arange(size) - start - ANCHOR_CODES // 2) <= reach
            partner = _densest(np.where(near, _partners(sent, recorded, line, tolerance_s), -1))
            line = _fit(sent.times_s[partner >= 0], recorded.times_s[partner[partner >= 0]]) or line
            reach *= 2
        found = Match(*line, _densest(_partners(sent, recorded, line, tolerance_s)))
        best = max(best, found, key=lambda one: one.count)
        if 2 * best.count > size:
            break
    return best


def _densest(partner: Array) -> Array:
    """Only the stretch in which matches most outnumber misses. Beyond a pause, some codes meet the line by chance."""
    lead = np.concatenate([[0], np.cumsum(np.where(partner >= 0, 1, -1))])
    end = int((lead - np.minimum.accumulate(lead)).argmax())
    start, places = int(lead[: end + 1].argmin()), np.arange(len(partner))
    is_before = (places < start) & (start > LONGEST_EXTRAPOLATION)
    is_after = (places >= end) & (len(partner) - end > LONGEST_EXTRAPOLATION)
    return np.where(is_before | is_after, -1, partner)


def _fit(ours: Array, theirs: Array) -> Line | None:
    if len(ours) < 3 or np.ptp(ours) == 0:
        return None
    slope, offset_s = np.polyfit(ours, theirs, 1)
    return (float(slope), float(offset_s)) if abs(slope - 1) <= MAX_DRIFT else None


def _partners(sent: Codes, recorded: Codes, line: Line, tolerance_s: float) -> Array:
    ours = line[0] * sent.times_s + line[1] + _CODES_APART_S * sent.values
    theirs = recorded.times_s + _CODES_APART_S * recorded.values
    nearest = _nearest(ours, theirs)
    is_mutual = _nearest(theirs, ours)[nearest] == np.arange(len(ours))
    return np.where(is_mutual & (np.abs(theirs[nearest] - ours) <= tolerance_s), nearest, -1)


def _nearest(places: Array, others: Array) -> Array:
    order = np.argsort(others, kind="stable")
    nearest: Array = order[np.searchsorted((others[order][1:] + others[order][:-1]) / 2, places)]
    return nearest
