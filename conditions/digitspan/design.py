"""Draws the sequences of digit span, and sets their length by a staircase."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from conditions.digitspan.settings import Settings
from conditions.span.design import SpanPlan
from conditions.speech.sounds import Sound

DIGITS = range(1, 10)


@dataclass(frozen=True)
class Plan(SpanPlan[Settings]):
    """Gives a fixed number of trials in each direction, at lengths that follow the participant."""

    speech: Mapping[str, Sound] = field(default_factory=dict)  # By digit. Empty unless the digits are spoken.

    @property
    def trials_planned(self) -> int:
        """Count the test trials of all directions."""
        return self.settings.trials * len(self.settings.directions)

    def next_length(self, direction: str, outcomes: Sequence[bool]) -> int | None:
        """Follow the staircase: one digit more after a success, and one less after `errors_to_fall` errors in a row."""
        settings = self.settings
        if len(outcomes) >= settings.trials:
            return None
        length = settings.forward_start if direction == "forward" else settings.backward_start
        errors_in_a_row = 0
        for was_right in outcomes:
            if was_right:
                length = min(length + 1, settings.longest)
                errors_in_a_row = 0
            else:
                errors_in_a_row += 1
                if errors_in_a_row == settings.errors_to_fall:
                    length = max(length - 1, settings.shortest)
                    errors_in_a_row = 0
        return length

    def draw_items(self, length: int, rng: Random) -> tuple[int, ...]:
        """Draw digits such that none comes twice running, and no three count up or down."""
        digits: list[int] = []
        for _ in range(length):
            allowed = [digit for digit in DIGITS if _may_follow(digits, digit)]
            digits.append(rng.choice(allowed))
        return tuple(digits)


def _may_follow(digits: Sequence[int], digit: int) -> bool:
    if not digits:
        return True
    step = digit - digits[-1]
    is_repeat = step == 0
    continues_counting = len(digits) >= 2 and abs(step) == 1 and step == digits[-1] - digits[-2]
    return not is_repeat and not continues_counting
