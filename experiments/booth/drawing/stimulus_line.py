"""Laying text and pictures out side by side."""

from collections.abc import Sequence
from dataclasses import dataclass

from conditions.pictures import PictureFile
from experiments.booth.drawing.elements import Element, Picture, Text
from experiments.booth.drawing.fonts import capital_height
from experiments.booth.drawing.shaping import Style, lines_of

Part = str | PictureFile
GAP_IN_DIGITS = 0.5  # Between a picture and what stands beside it.


@dataclass(frozen=True)
class StimulusLine:
    """Text and pictures that stand side by side, such as the five parts of an equation.

    Attributes:
        parts: From left to right. Each is some text, or what `run.picture` returns.
        size: The height of a digit, as a share of the window's height.
        picture_scale: The height of a picture, in heights of a digit.
        font: The run's font, `settings.look.font`.

    Example:
        line = StimulusLine([hand, "+", "two"], booth.stimulus_size, picture_scale=3, font=settings.look.font)
        prompt("stimulus", *line.elements())
    """

    parts: Sequence[Part]
    size: float
    picture_scale: float
    font: str

    @property
    def width(self) -> float:
        """Return how wide the line is, as a share of the window's height."""
        pieces = self._pieces
        return sum(self._width_of(piece) for piece in pieces) + self._gap * (len(pieces) - 1)

    @property
    def height(self) -> float:
        """Return how high the line is, in the same unit."""
        has_picture = any(isinstance(part, PictureFile) for part in self.parts)
        return self._picture_height if has_picture else self.size

    def elements(self, x: float = 0, y: float = 0) -> list[Element]:
        """Return the line's elements, centred on x and y."""
        pieces = self._pieces
        if len(pieces) == 1:
            return [self._element(pieces[0], x, y)]
        elements = []
        left = x - self.width / 2
        for piece in pieces:
            width = self._width_of(piece)
            elements.append(self._element(piece, left + width / 2, y))
            left += width + self._gap
        return elements

    @property
    def _pieces(self) -> list[Part]:
        """Join texts that follow each other, so that they are spaced and ordered as their script requires."""
        pieces: list[Part] = []
        for part in self.parts:
            if isinstance(part, str) and pieces and isinstance(pieces[-1], str):
                pieces[-1] += f" {part}"
            else:
                pieces.append(part)
        return pieces

    @property
    def _gap(self) -> float:
        return GAP_IN_DIGITS * self.size

    @property
    def _picture_height(self) -> float:
        return self.picture_scale * self.size

    def _width_of(self, piece: Part) -> float:
        if isinstance(piece, PictureFile):
            return self._picture_height * piece.aspect
        width_in_ems = max(line.width for line in lines_of(piece, Style(self.font)))
        return width_in_ems * self.size / capital_height(self.font, False)

    def _element(self, piece: Part, x: float, y: float) -> Element:
        if isinstance(piece, PictureFile):
            return Picture(piece, height=self._picture_height, x=x, y=y)
        return Text(piece, x=x, y=y, size=self.size)
