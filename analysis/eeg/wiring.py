"""What a faulty trigger cable does to the codes, and how to say so. Lines are numbered from 1 to 8."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.eeg.pulses import ALL_LINES
from analysis.runs import Array

LINES = range(1, 9)
FEWEST_FOR_A_VERDICT = 3
_CODES = np.arange(ALL_LINES + 1)


@dataclass(frozen=True)
class Fault:
    kind: str
    line: int | None
    message: str


@dataclass(frozen=True)
class Wiring:
    table: Array  # What arrives for each code.
    fault: Fault | None = None

    def expected(self, codes: Array) -> Array:
        """0 for a code that cannot be told from rest."""
        arrives = self.table[codes & ALL_LINES]
        return np.where(arrives == self.table[0], 0, arrives)


def _value(line: int) -> int:
    return 1 << (line - 1)


def _named(line: int) -> str:
    return f"Trigger line {line} (value {_value(line)})"


def _dead(line: int) -> Fault:
    return Fault("dead", line, f"{_named(line)} is dead: it never goes high. Check that pin and its cable.")


def _stuck(line: int) -> Fault:
    return Fault("stuck", line, f"{_named(line)} is stuck: it is always high. Check what else drives that pin.")


def _shifted(by: int) -> Wiring:
    line, arrives = (1, 1 + by) if by > 0 else (1 - by, 1)
    message = (
        f"The codes are shifted {'up' if by > 0 else 'down'} by {abs(by)} bit{'s' if abs(by) > 1 else ''}: line {line} "
        f"arrives on line {arrives}, and so on. Check the cable's pins."
    )
    return Wiring((_CODES << by) & ALL_LINES if by > 0 else _CODES >> -by, Fault("shifted", line, message))


SOUND = Wiring(_CODES)
HIGH_BYTE = Fault(
    "high_byte",
    1,
    "The codes are shifted into the high byte: line 1 arrives on line 9. Use the amplifier's lines 1 to 8.",
)
FAULTY = (
    *(Wiring(_CODES & ~_value(line), _dead(line)) for line in LINES),
    *(Wiring(_CODES | _value(line), _stuck(line)) for line in LINES),
    Wiring(
        _CODES ^ ALL_LINES,
        Fault("inverted", None, "All eight trigger lines are inverted. Set the recorder's inputs to active high."),
    ),
    Wiring(
        np.array([int(f"{code:08b}"[::-1], 2) for code in _CODES]),
        Fault("reversed", None, "The trigger lines are in reverse order: line 1 arrives on line 8. Check the cable."),
    ),
    *map(_shifted, (1, -1, 2, -2)),
)


def faults_seen(sent: Array, arrived: Array) -> Iterator[Fault]:
    """Line by line, for codes that were paired by their timing."""
    if len(sent) >= FEWEST_FOR_A_VERDICT and len(set(arrived)) == 1 < len(set(sent)):
        yield Fault("constant", None, f"Every trigger arrives as {arrived[0]}. Check the cable and the recorder.")
        return
    for line in LINES:
        was_set, is_set = sent & _value(line) > 0, arrived & _value(line) > 0
        lost, gained = int((was_set & ~is_set).sum()), int((~was_set & is_set).sum())
        if lost >= FEWEST_FOR_A_VERDICT and not is_set.any():
            yield _dead(line)
        elif gained >= FEWEST_FOR_A_VERDICT and is_set.all():
            yield _stuck(line)
        elif lost or gained:
            counts = f"low in {lost} of the {was_set.sum()} codes that set it, and high in {gained} of the others"
            yield Fault("unreliable", line, f"{_named(line)} was {counts}. Look for a loose contact.")
