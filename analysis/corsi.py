"""Scoring block span."""

from collections.abc import Mapping
from typing import Any

from analysis.runs import Array, Runs
from analysis.scorer import counted_as
from analysis.span import Span, order_and_pace, span_scores


class BlockSpan(Span):
    name = "corsi"
    title = "Block span"
    scores = span_scores(main="total_score")
    counted_as_words = "Directions"

    def counted(self, runs: Runs) -> Array:
        counted: Array = runs["ends_direction"] == 1
        return counted

    def methods(self, settings: Mapping[str, Any]) -> str:
        return (
            f"Participants saw some of {len(settings['blocks'])} blocks light up for {settings['item_ms']} ms each, "
            f"{order_and_pace(settings)} (after Kessels and colleagues, 2000, but with sequences drawn at random). "
            f"After {counted_as(settings['practice_trials'], 'practice trial')}, each direction had "
            f"{counted_as(settings['trials_per_length'], 'trial')} at each length from {settings['shortest']} to "
            f"{settings['longest']}, for as long as one at a length was right. The total score is the longest right "
            "sequence times the number of right trials."
        )


SCORER = BlockSpan()
