"""Scoring digit span."""

from collections.abc import Mapping
from typing import Any

from analysis.scorer import counted_as
from analysis.span import Span, order_and_pace, span_scores


class DigitSpan(Span):
    name = "digitspan"
    title = "Digit span"
    scores = span_scores(main="mean_span")

    def methods(self, settings: Mapping[str, Any]) -> str:
        how = "heard digits" if settings["spoken"] else f"saw digits for {settings['item_ms']} ms each"
        starts = " and ".join(f"{settings[f'{way}_start']} {way}" for way in settings["directions"])
        return (
            f"Participants {how}, {order_and_pace(settings)} (after Woods and colleagues, 2011). Each direction had "
            f"{counted_as(settings['practice_trials'], 'practice trial')} and {settings['trials']} test trials, from a "
            f"length of {starts}. The length rose by one after a success, and fell by one after "
            f"{counted_as(settings['errors_to_fall'], 'error')} in a row. Mean span is the shortest length presented, "
            "less 0.5, plus the share of wholly right sequences at each length."
        )


SCORER = DigitSpan()
