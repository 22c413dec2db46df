"""Scores digit span. `analysis/span.py` defines the scores.

The main score of each direction is `mean_span`, which estimates the length at which half of the sequences are right.
"""

from collections.abc import Mapping
from typing import Any

from analysis.span import Span, declare_span_scores, describe_pace_and_directions
from conditions.errors import counted_as


class DigitSpan(Span):
    """Scores digit span, where a staircase sets the length of each sequence."""

    name = "digitspan"
    title = "Digit span"
    references = (
        "Woods, D. L., Kishiyama, M. M., Yund, E. W., Herron, T. J., Edwards, B., Poliva, O., Hink, R. F., & Reed, "
        "B. (2011). Improving digit span assessment of short-term verbal memory. Journal of Clinical and "
        "Experimental Neuropsychology, 33(1), 101–111.",
    )
    scores = declare_span_scores(main="mean_span")

    def methods(self, settings: Mapping[str, Any]) -> str:
        """Describe the procedure for the report's Method section."""
        perceived = "heard digits" if settings["spoken"] else f"saw digits for {settings['item_ms']} ms each"
        starts = []
        for direction in settings["directions"]:
            start_length = settings[f"{direction}_start"]
            starts.append(f"{start_length} {direction}")
        return (
            f"Participants {perceived}, {describe_pace_and_directions(settings)} "
            "(after Woods and colleagues, 2011). Each direction had "
            f"{counted_as(settings['practice_trials'], 'practice trial')} and {settings['trials']} test trials, from a "
            f"length of {' and '.join(starts)}. The length rose by one after a success, and fell by one after "
            f"{counted_as(settings['errors_to_fall'], 'error')} in a row. Mean span is the shortest length presented, "
            "less 0.5, plus the share of wholly right sequences at each length."
        )


SCORER = DigitSpan()
