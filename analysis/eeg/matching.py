"""Matching the codes that we sent with those an amplifier recorded, on a clock with its own start and speed."""

from dataclasses import dataclass

import numpy as np

from analysis.runs import Array

ANCHOR_CODES = 24  # Few enough that drift does not matter, and enough that chance does not.
ANCHOR_TRIES = 12
MAX_DRIFT = 0.005
BASE_TOLERANCE_S = 0.012


@dataclass(frozen=True)
class Codes:
    times_s: Array
    values: Array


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
    """Anchor a short stretch by vote, then widen the match step by step, refitting the line as it grows."""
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
            partner = _partners(sent, recorded, line, tolerance_s)
            line = _fit(sent.times_s[near & (partner >= 0)], recorded.times_s[partner[near & (partner >= 0)]]) or line
            reach *= 2
        found = Match(*line, _partners(sent, recorded, line, tolerance_s))
        best = max(best, found, key=lambda one: one.count)
    return best


def _fit(ours: Array, theirs: Array) -> tuple[float, float] | None:
    if len(ours) < 3 or np.ptp(ours) == 0:
        return None
    slope, offset_s = np.polyfit(ours, theirs, 1)
    return (float(slope), float(offset_s)) if abs(slope - 1) <= MAX_DRIFT else None


def _partners(sent: Codes, recorded: Codes, line: tuple[float, float], tolerance_s: float) -> Array:
    expected, partner = line[0] * sent.times_s + line[1], np.full(len(sent.values), -1)
    for value in np.intersect1d(sent.values, recorded.values):
        ours, theirs = np.flatnonzero(sent.values == value), np.flatnonzero(recorded.values == value)
        apart = np.abs(expected[ours, None] - recorded.times_s[theirs])
        nearest = apart.argmin(axis=1)
        mutual = (apart.min(axis=1) <= tolerance_s) & (apart.argmin(axis=0)[nearest] == np.arange(len(ours)))
        partner[ours[mutual]] = theirs[nearest[mutual]]
    return partner
