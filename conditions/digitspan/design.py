"""Sequences of digits, and the staircase that sets their length."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from conditions.digitspan.settings import Settings
from conditions.span.design import SpanPlan
from conditions.speech.sounds import Sound

DIGITS = range(1, 10)


@dataclass(frozen=True)
class Plan(SpanPlan[Settings]):
    speech: Mapping[str, Sound] = field(default_factory=dict)

    @property
    def trials_planned(self) -> int:
        return self.settings.trials * len(self.settings.directions)

    def next_length(self, direction: str, rights: Sequence[bool]) -> int | None:
        settings, errors = self.settings, 0
        length = settings.forward_start if direction == "forward" else settings.backward_start
        for is_right in rights:
            errors = 0 if is_right else errors + 1
            if is_right:
                length = min(length + 1, settings.longest)
            elif errors == settings.errors_to_fall:
                length, errors = max(length - 1, settings.shortest), 0
        return length if len(rights) < settings.trials else None

    def draw(self, length: int, rng: Random) -> tuple[int, ...]:
        """No digit twice running, and no three that count up or down."""
        digits: list[int] = []
        for _ in range(length):
            barred = set(digits[-1:])
            if len(digits) > 1 and abs(step := digits[-1] - digits[-2]) == 1:
                barred.add(digits[-1] + step)
            digits.append(rng.choice([digit for digit in DIGITS if digit not in barred]))
        return tuple(digits)
