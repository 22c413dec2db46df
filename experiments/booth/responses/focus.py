"""Telling our keys from those typed into other windows, which the key queue sees too.

The queue reports a press at once, but news of a lost focus comes with a later flip, and a window that never had
the focus hears nothing. So a press is ours for certain only once the window itself has been sent a key since.
"""

import math


class KeyWitness:
    """Keeps the spans of time in which keys are known to have gone to our window."""

    def __init__(self) -> None:
        # Each span runs from a change of focus to the last key that came after it. Until a key comes, it is empty.
        self._spans = [(-math.inf, -math.inf)]

    def key_arrived(self, now_s: float) -> None:
        """Note that the window was sent a key, which extends the latest span."""
        start_s, _ = self._spans[-1]
        self._spans[-1] = (start_s, now_s)

    def focus_changed(self, now_s: float, unchanged_at_s: float) -> None:
        """Begin a new span. The change came some time after `unchanged_at_s`, so nothing since then is certain."""
        start_s, end_s = self._spans[-1]
        ended_span = (start_s, min(end_s, unchanged_at_s))
        new_span = (now_s, -math.inf)
        self._spans[-1:] = [ended_span, new_span]

    def vouches_for(self, time_s: float) -> bool:
        """Say whether a key that went down at this time is known to have been meant for our window."""
        return any(start_s <= time_s <= end_s for start_s, end_s in self._spans)
