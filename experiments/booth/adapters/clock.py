"""One steady clock for flips and keys.

PsychoPy's clock follows the wall clock on Linux, so it steps when the time is set. Its stamps are therefore
moved onto `time.perf_counter` while they are fresh.
"""

import time

from psychopy import clock

CLOSE_ENOUGH_S = 0.00005


def steady(psychopy_s: float) -> float:
    """A recent time on PsychoPy's absolute clock, on the steady one."""
    for _ in range(20):
        before, theirs, after = time.perf_counter(), clock.getTime(), time.perf_counter()
        if after - before < CLOSE_ENOUGH_S:  # Otherwise another thread ran between the readings.
            break
    return float((before + after) / 2 - max(0.0, theirs - psychopy_s))
