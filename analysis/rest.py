"""Summarises rest, which has no performance to score.

`eyes_open_s` and `eyes_closed_s` say how many seconds of rest were recorded, in blocks that lasted their whole time.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from analysis.runs import Array, Runs
from analysis.scorer import Score, Scorer, listed
from conditions.errors import counted_as
from conditions.rest.row import EYES, Row


class Rest(Scorer):
    """Adds up the time that was spent resting."""

    name = "rest"
    title = "Rest"
    row = Row
    counted_as_words = "Blocks"
    scores = tuple(Score(f"eyes_{eyes}_s", f"Time in whole blocks with the eyes {eyes}.") for eyes in EYES)

    def score(self, runs: Runs) -> Mapping[str, Array]:
        """Add up the blocks with open eyes, and those with closed eyes."""
        return {f"eyes_{eyes}_s": runs.sum(runs["rested_s"], runs.has("eyes", eyes)) for eyes in EYES}

    def not_done(self, runs: Runs) -> Array:
        """Flag no run, since only the EEG can show whether a participant rested."""
        return np.zeros(runs.size, dtype=bool)

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Describe the procedure for the report's Method section."""
        blocks = counted_as(len(settings["eyes"]), "block")
        text = f"Participants rested for {blocks} of {settings['block_s']:g} s, with eyes {listed(settings['eyes'])}."
        if "open" in settings["eyes"]:
            text += " With open eyes they looked at a cross."
        if "closed" in settings["eyes"] and settings["tone"]:
            text += " A tone told them when to open their eyes."
        return text


SCORER = Rest()
