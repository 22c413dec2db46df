"""Telling our keys from those typed into other windows, which the key queue sees too.

The queue reports a press at once, but news of a lost focus comes with a later flip, and a window that never had
the focus hears nothing. So a press is ours for certain only once the window itself has been sent a key since.
"""

import math


class KeyWitness:
    def __init__(self) -> None:
        self._spans = [(-math.inf, -math.inf)]  # From each change of focus to the last key that came after it.

    def key_arrived(self, now_s: float) -> None:
        self._spans[-1] = (self._spans[-1][0], now_s)

    def focus_changed(self, now_s: float, unchanged_at_s: float) -> None:
        """The change came some time after `unchanged_at_s`, so nothing since then is certain."""
        start_s, end_s = self._spans[-1]
        self._spans[-1:] = [(start_s, min(end_s, unchanged_at_s)), (now_s, -math.inf)]

    def vouches_for(self, time_s: float) -> bool:
        return any(start_s <= time_s <= end_s for start_s, end_s in self._spans)
