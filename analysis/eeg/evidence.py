"""Whether a match shows that a recording is of this run, and not of another person with the same list.

Fixed screens match in anyone's recording, and so do trials that time out. Only the presses are a person's own.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.eeg.clock_fit import Stretch
from analysis.eeg.matching import LONGEST_EXTRAPOLATION
from analysis.runs import Array

PRESSES = ("response", "entry")
PRESS_CODES = range(201, 215)
# Each stretch can meet a press or two by chance.
FEWEST_PRESSES = 6
MORE_PER_STRETCH = 2


def rests_on_presses(stretches: Sequence[Stretch]) -> bool:
    placed = pd.concat([rows for _, rows in stretches])
    recorded = placed.loc[placed["event"].isin(PRESSES) & (placed["expected"] > 0), "recorded"]
    return bool(recorded.sum() >= max(FEWEST_PRESSES + MORE_PER_STRETCH * len(stretches), len(recorded) / 2))


def is_contradicted(stretches: Sequence[Stretch], events: pd.DataFrame, strays: Array, values: Array) -> bool:
    """`events` were looked for. `values` has each pulse's code, and `strays` marks those that no event matched."""
    placed = pd.concat([rows for _, rows in stretches])
    if (placed["event"].isin(PRESSES) & (placed["expected"] > 0) & ~placed["recorded"]).any():
        return True
    for segment, own in placed[placed["recorded"]].groupby("segment"):
        first, last = own["pulse"].min(), own["pulse"].max()
        if (strays & np.isin(values, PRESS_CODES))[first:last].any():
            return True
        # A pause only takes events away. Where both the run and the recording go on unmatched, they are different.
        left = events.index[events["segment"] == segment].difference(placed.index)
        is_before, is_after = left < own.index.min(), left > own.index.max()
        sides = (
            (is_before, strays[:first]),
            (~is_before & ~is_after, strays[first:last]),
            (is_after, strays[last:]),
        )
        if any(min(ours.sum(), theirs.sum()) > LONGEST_EXTRAPOLATION for ours, theirs in sides):
            return True
    return False
