"""Drawings as plain geometry, in a square that runs from −1 to 1 with y upwards.

Every position and length here is in the square's own units, so 2 is its whole width. A `Figure` puts the square on the
screen.
"""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Dot:
    """A filled circle in a drawing, whose square runs from −1 to 1 with y upwards.

    Attributes:
        x: How far its centre is to the right of the square's centre.
        y: How far its centre is above the square's centre.
        radius: In the same units, so a radius of 1 fills the square.

    Example:
        @dataclass(frozen=True)
        class TwoDots:
            def marks(self):
                return Dot(x=-0.5, y=0, radius=0.2), Dot(x=0.5, y=0, radius=0.2)

        Figure(TwoDots(), size=0.3)
    """

    x: float
    y: float
    radius: float


@dataclass(frozen=True)
class Stroke:
    """A straight line with round ends in a drawing, whose square runs from −1 to 1 with y upwards.

    Attributes:
        x1, y1: Where the line begins.
        x2, y2: Where it ends.
        width: Its thickness, in the same units.
        faint: Whether it is drawn dimly, as for a guide line. By default it is not.

    Example:
        Stroke(-0.8, 0, 0.8, 0, width=0.05)  # A level line through the centre.
    """

    x1: float
    y1: float
    x2: float
    y2: float
    width: float
    faint: bool = False


@dataclass(frozen=True)
class Numeral:
    """One line of text at the centre of a drawing, whose square runs from −1 to 1.

    Attributes:
        text: What is written, usually digits.
        height: The height of a digit, in the square's units, so 1 is half of the square.

    Example:
        Numeral("7", height=1.2)
    """

    text: str
    height: float


Mark = Dot | Stroke | Numeral


class Drawing(Protocol):
    """A hashable recipe for a picture, such as a frozen dataclass with a `marks` method."""

    def marks(self) -> tuple[Mark, ...]:
        """Return what to draw. This is called only when a real screen is built."""
