"""Which samples of a recording belong to a run."""

import math

import numpy as np

from analysis.eeg.evidence import PRESS_CODES
from analysis.eeg.locating import Found

MARGIN_S = 5


def stretch_of(part: Found) -> range:
    """Give the samples from a run's first event to its last, and a margin that stops short of another run's trials."""
    recording, aligned_events = part.recording, part.aligned_events
    first_s, last_s = (
        aligned_events["onset"].min(),
        (aligned_events["onset"] + aligned_events["duration_s"].fillna(0)).max(),
    )
    own_s = part.reading.codes.times_s[~part.unclaimed]
    whole = recording.whole or recording
    every = whole.readings[[reading is part.reading for reading in recording.readings].index(True)].codes
    others_s = every.times_s[(every.values <= max(PRESS_CODES)) & ~np.isin(every.times_s, own_s)]

    start = max([first_s - MARGIN_S, *(others_s[others_s < first_s] + 1 / recording.hz)]) * recording.hz
    stop = min([last_s + MARGIN_S, *others_s[others_s > last_s]]) * recording.hz
    return range(
        max(0, min(math.ceil(start), int(aligned_events["sample"].min()))),
        min(recording.samples, max(math.floor(stop), int(aligned_events["sample"].max()) + 1)),
    )
