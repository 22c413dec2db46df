"""What a faulty trigger cable does to the codes, and how to say so. Lines are numbered from 1 to 8."""

from dataclasses import dataclass

import numpy as np

from analysis.eeg.pulses import ALL_LINES, LINE_COUNT
from analysis.runs import Array
from conditions.errors import counted_as

LINES = range(1, LINE_COUNT + 1)
FEWEST_FOR_A_VERDICT = 3
_EVERY_CODE = np.arange(ALL_LINES + 1)


@dataclass(frozen=True)
class Fault:
    """Describes one fault of a cable. The names of the fields are keys of alignment.json."""

    kind: str
    line: int | None
    message: str


@dataclass(frozen=True)
class Wiring:
    """Says what a cable, intact or faulty, makes of each code."""

    arrives_as: Array  # Indexed by the code that was sent.
    fault: Fault | None = None

    def expected_codes(self, sent_codes: Array) -> Array:
        """Return what arrives for each code that is sent, with 0 for a code that cannot be told from rest."""
        arriving = self.arrives_as[sent_codes & ALL_LINES]
        resting_value = self.arrives_as[0]
        return np.where(arriving == resting_value, 0, arriving)


def _line_value(line: int) -> int:
    return 1 << (line - 1)


def _line_name(line: int) -> str:
    return f"Trigger line {line} (value {_line_value(line)})"


def _dead_line(line: int) -> Fault:
    return Fault("dead", line, f"{_line_name(line)} is dead: it never goes high. Check that pin and its cable.")


def _stuck_line(line: int) -> Fault:
    return Fault("stuck", line, f"{_line_name(line)} is stuck: it is always high. Check what else drives that pin.")


def _shift_fault(direction: str, bits: int, *, sent_on: int, arrives_on: int) -> Fault:
    message = (
        f"The codes are shifted {direction} by {counted_as(bits, 'bit')}: line {sent_on} arrives on line "
        f"{arrives_on}, and so on. Check the cable's pins."
    )
    return Fault("shifted", sent_on, message)


def _list_faulty_wirings() -> list[Wiring]:
    """Return the faults that are common enough to be tried one by one."""
    wirings = [Wiring(_EVERY_CODE & ~_line_value(line), _dead_line(line)) for line in LINES]
    wirings += [Wiring(_EVERY_CODE | _line_value(line), _stuck_line(line)) for line in LINES]

    message = "All eight trigger lines are inverted. Set the recorder's inputs to active high."
    wirings.append(Wiring(_EVERY_CODE ^ ALL_LINES, Fault("inverted", None, message)))

    message = "The trigger lines are in reverse order: line 1 arrives on line 8. Check the cable."
    bits_reversed = np.array([int(f"{code:08b}"[::-1], 2) for code in _EVERY_CODE])
    wirings.append(Wiring(bits_reversed, Fault("reversed", None, message)))

    for bits in (1, 2):
        shifted_up = (_EVERY_CODE << bits) & ALL_LINES
        wirings.append(Wiring(shifted_up, _shift_fault("up", bits, sent_on=1, arrives_on=1 + bits)))
        shifted_down = _EVERY_CODE >> bits
        wirings.append(Wiring(shifted_down, _shift_fault("down", bits, sent_on=1 + bits, arrives_on=1)))
    return wirings


INTACT_WIRING = Wiring(_EVERY_CODE)
FAULTY_WIRINGS = _list_faulty_wirings()
HIGH_BYTE_FAULT = Fault(
    "high_byte",
    1,
    "The codes are shifted into the high byte: line 1 arrives on line 9. Use the amplifier's lines 1 to 8.",
)


def faults_by_line(sent: Array, arrived: Array) -> list[Fault]:
    """Judge each line by comparing the codes that were sent with those that arrived at the same times."""
    if len(sent) >= FEWEST_FOR_A_VERDICT and len(set(sent)) > 1 and len(set(arrived)) == 1:
        return [Fault("constant", None, f"Every trigger arrives as {arrived[0]}. Check the cable and the recorder.")]
    faults = []
    for line in LINES:
        sent_high = (sent & _line_value(line)) > 0
        arrived_high = (arrived & _line_value(line)) > 0
        lost = int((sent_high & ~arrived_high).sum())
        gained = int((~sent_high & arrived_high).sum())
        if lost >= FEWEST_FOR_A_VERDICT and not arrived_high.any():
            faults.append(_dead_line(line))
        elif gained >= FEWEST_FOR_A_VERDICT and arrived_high.all():
            faults.append(_stuck_line(line))
        elif lost or gained:
            counts = f"low in {lost} of the {sent_high.sum()} codes that set it, and high in {gained} of the others"
            faults.append(Fault("unreliable", line, f"{_line_name(line)} was {counts}. Look for a loose contact."))
    return faults
