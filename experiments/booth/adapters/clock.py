"""One steady clock for flips and keys.

PsychoPy's clock follows the wall clock on Linux, so it steps when the time is set. Its stamps are therefore
moved onto `time.perf_counter` while they are fresh.
"""

import time

from psychopy import clock

CLOSE_ENOUGH_S = 0.00005  # If reading both clocks takes longer, another thread ran between the readings.
MOST_TRIES = 20


def on_steady_clock(psychopy_s: float) -> float:
    """Convert a recent time on PsychoPy's absolute clock to `time.perf_counter`."""
    for _ in range(MOST_TRIES):
        before_s = time.perf_counter()
        psychopy_now_s = clock.getTime()
        after_s = time.perf_counter()
        if after_s - before_s < CLOSE_ENOUGH_S:
            break
    steady_now_s = (before_s + after_s) / 2
    age_s = max(0.0, psychopy_now_s - psychopy_s)
    return float(steady_now_s - age_s)
