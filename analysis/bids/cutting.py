"""Which samples of a recording belong to a run."""

import math

import numpy as np

from analysis.eeg.evidence import PRESS_CODES
from analysis.eeg.locating import RunPart
from analysis.runs import Array

MARGIN_S = 5
HIGHEST_TRIAL_CODE = max(PRESS_CODES)  # Higher codes mark which task began, and a run's start, end and pauses.


def samples_to_share(part: RunPart) -> range:
    """Return the samples from a run's first event to its last, with margins that stop short of other runs' trials."""
    recording = part.recording
    events = part.aligned_events
    run_start_s = events["onset"].min()
    run_end_s = (events["onset"] + events["duration_s"].fillna(0)).max()

    start_s = run_start_s - MARGIN_S
    stop_s = run_end_s + MARGIN_S
    other_times_s = _times_of_other_trials_s(part)
    earlier_times_s = other_times_s[other_times_s < run_start_s]
    later_times_s = other_times_s[other_times_s > run_end_s]
    if len(earlier_times_s):
        start_s = max(start_s, earlier_times_s.max() + 1 / recording.hz)
    if len(later_times_s):
        stop_s = min(stop_s, later_times_s.min())

    # However short the margin has become, the samples of the run's own triggers are kept.
    start = min(math.ceil(start_s * recording.hz), int(events["sample"].min()))
    stop = max(math.floor(stop_s * recording.hz), int(events["sample"].max()) + 1)
    return range(max(0, start), min(recording.samples, stop))


def _times_of_other_trials_s(part: RunPart) -> Array:
    """Return the times of the stimuli and presses in the whole file that are not this run's."""
    codes = part.recording.all_codes_of(part.reading)
    is_of_a_trial = codes.values <= HIGHEST_TRIAL_CODE
    is_of_this_run = np.isin(codes.times_s, part.matched_times_s)
    return codes.where(is_of_a_trial & ~is_of_this_run).times_s
