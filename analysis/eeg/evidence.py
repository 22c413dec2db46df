"""Whether a match shows that a recording is of this run, and not of another participant with the same list.

Fixed screens match in anyone's recording, and so do trials that time out. Only the presses are a participant's own.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.eeg.clock_fit import Stretch, aligned_events_of
from analysis.eeg.matching import LONGEST_EXTRAPOLATION
from analysis.runs import Array

PRESS_EVENTS = ("response", "entry")
PRESS_CODES = range(201, 215)
FEWEST_PRESSES = 6
MORE_PRESSES_PER_STRETCH = 2  # Each stretch can meet a press or two by chance.


def rests_on_presses(stretches: Sequence[Stretch]) -> bool:
    """Say whether so many of the participant's presses were matched that the recording must be theirs."""
    is_recorded = _expected_presses(aligned_events_of(stretches))["recorded"]
    beyond_chance = FEWEST_PRESSES + MORE_PRESSES_PER_STRETCH * len(stretches)
    return bool(is_recorded.sum() >= max(beyond_chance, len(is_recorded) / 2))


def is_contradicted(stretches: Sequence[Stretch], sought_events: pd.DataFrame, is_stray: Array, codes: Array) -> bool:
    """Say whether anything shows that the recording is of another run.

    Args:
        stretches: What was matched.
        sought_events: All the events that were looked for.
        is_stray: For each pulse of the recording, whether no event was matched with it.
        codes: For each pulse, its code.
    """
    aligned_events = aligned_events_of(stretches)
    if not _expected_presses(aligned_events)["recorded"].all():
        return True

    is_stray_press = is_stray & np.isin(codes, PRESS_CODES)
    for segment, matched_events in aligned_events[aligned_events["recorded"]].groupby("segment"):
        first_pulse = matched_events["pulse"].min()
        last_pulse = matched_events["pulse"].max()
        if is_stray_press[first_pulse:last_pulse].any():
            return True

        segment_rows = sought_events.index[sought_events["segment"] == segment]
        unaligned_rows = segment_rows.difference(aligned_events.index)
        is_before = unaligned_rows < matched_events.index.min()
        is_after = unaligned_rows > matched_events.index.max()
        is_between = ~is_before & ~is_after
        if (
            _both_go_on_unmatched(is_before, is_stray[:first_pulse])
            or _both_go_on_unmatched(is_between, is_stray[first_pulse:last_pulse])
            or _both_go_on_unmatched(is_after, is_stray[last_pulse:])
        ):
            return True
    return False


def _expected_presses(aligned_events: pd.DataFrame) -> pd.DataFrame:
    """Return the presses that should have left a pulse in the recording."""
    return aligned_events[aligned_events["event"].isin(PRESS_EVENTS) & (aligned_events["expected"] > 0)]


def _both_go_on_unmatched(is_unaligned_event: Array, is_stray_pulse: Array) -> bool:
    """Say whether many events and many pulses are left over in the same place.

    A pause in the recording only takes pulses away. Where pulses are left over too, they come from another run.
    """
    return bool(min(is_unaligned_event.sum(), is_stray_pulse.sum()) > LONGEST_EXTRAPOLATION)
