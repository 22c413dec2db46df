"""Drawings as plain geometry, in a square that runs from −1 to 1 with y upwards."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    radius: float


@dataclass(frozen=True)
class Stroke:
    x1: float
    y1: float
    x2: float
    y2: float
    width: float
    faint: bool = False


@dataclass(frozen=True)
class Numeral:
    text: str
    height: float


Mark = Dot | Stroke | Numeral


class Drawing(Protocol):
    """A hashable recipe. Its marks are worked out only when a real screen is built."""

    def marks(self) -> tuple[Mark, ...]: ...
