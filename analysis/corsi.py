"""Scores block span. `analysis/span.py` defines the scores.

The main score of each direction is `total_score`: the length of the longest right sequence times the number of right
trials.
"""

from collections.abc import Mapping
from typing import Any

from analysis.runs import Array, Runs
from analysis.span import Span, declare_span_scores, describe_pace_and_directions
from conditions.errors import counted_as


class BlockSpan(Span):
    """Scores block span, where the number of trials depends on the answers."""

    name = "corsi"
    title = "Block span"
    references = (
        "Kessels, R. P. C., van Zandvoort, M. J. E., Postma, A., Kappelle, L. J., & de Haan, E. H. F. (2000). The "
        "Corsi Block-Tapping Task: Standardization and normative data. Applied Neuropsychology, 7(4), 252–258.",
    )
    scores = declare_span_scores(main="total_score")
    items_may_repeat = False
    counted_as_words = "Directions"

    def counted(self, runs: Runs) -> Array:
        """Pick the last trial of each direction, since the plan counts directions."""
        ends_direction: Array = runs["ends_direction"] == 1
        return ends_direction

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Describe the procedure for the report's Method section."""
        return (
            f"Participants saw some of {len(settings['blocks'])} blocks light up for {settings['item_ms']} ms each, "
            f"{describe_pace_and_directions(settings)} "
            "(after Kessels and colleagues, 2000, but with sequences drawn at random). "
            f"After {counted_as(settings['practice_trials'], 'practice trial')}, each direction had "
            f"{counted_as(settings['trials_per_length'], 'trial')} at each length from {settings['shortest']} to "
            f"{settings['longest']}, for as long as one at a length was right. The total score is the longest right "
            "sequence times the number of right trials."
        )


SCORER = BlockSpan()
