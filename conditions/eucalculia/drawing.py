"""Draws a quantity and its mask, in a square that runs from −1 to 1.

A drawing depends only on its value, format and seed, so a saved row is enough to draw it again.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from conditions.marks import Dot, Mark, Numeral, Stroke

Point = tuple[float, float]

# The dots' total area and their spread are drawn afresh from these ranges for each picture, whatever its number, so
# that neither is a cue to the number.
TOTAL_SQUARED_RADIUS = (0.022, 0.085)
SPREAD = (1.15, 1.65)  # The distance between the two farthest random dots.

DOT_CLEARANCE = 0.05  # The least gap between two random dots.
DOT_BOUNDARY = 0.99  # No random dot reaches further from the square's centre.
TRIES_PER_DOT = 200
MASK_VARIANTS = 4

PIPS_PER_DIE = 6
# The column and row of each die, by the number of dice.
_DICE_PLACES = {
    1: [(0, 0)],
    2: [(-1, 0), (1, 0)],
    3: [(-1, 1), (1, 1), (0, -1)],
    4: [(-1, 1), (1, 1), (-1, -1), (1, -1)],
}
# The column and row of each pip, by the face of the die.
_PIP_PLACES = {
    1: [(0, 0)],
    2: [(-1, 1), (1, -1)],
    3: [(0, 0), (-1, 1), (1, -1)],
    4: [(-1, 1), (1, -1), (1, 1), (-1, -1)],
    5: [(0, 0), (-1, 1), (1, -1), (1, 1), (-1, -1)],
    6: [(-1, 1), (1, -1), (1, 1), (-1, -1), (-1, 0), (1, 0)],
}


@dataclass(frozen=True)
class Quantity:
    """Describes the picture of a number. Its format is dots, dice, ten_frame, tally or digit."""

    value: int
    format: str
    seed: int

    def marks(self) -> tuple[Mark, ...]:
        """Return the dots, strokes or numeral that make up the picture."""
        draw = _DRAW_BY_FORMAT[self.format]
        return tuple(draw(self.value, Random(self.seed)))


@dataclass(frozen=True)
class Mask:
    """Describes the jumble of dots and strokes that follows a flash."""

    variant: int

    def marks(self) -> tuple[Mark, ...]:
        """Return a dot or a tilted stroke near each point of a grid of nine by nine."""
        rng = Random(self.variant)
        marks: list[Mark] = []
        for column, row in itertools.product(range(-4, 5), repeat=2):
            x = 0.2 * column + rng.uniform(-0.04, 0.04)
            y = 0.2 * row + rng.uniform(-0.04, 0.04)
            dx, dy = _from_polar(0.13, rng.uniform(0, math.pi))
            if rng.random() < 0.5:
                marks.append(Dot(x, y, radius=rng.uniform(0.04, 0.11)))
            else:
                marks.append(Stroke(x - dx, y - dy, x + dx, y + dy, width=0.04))
        return tuple(marks)


def _draw_dots(count: int, rng: Random) -> list[Mark]:
    """Scatter dots of different sizes within a circle, which lies anywhere that it fits."""
    radii = _draw_radii(count, rng, largest=0.3, variation=0.45)
    room = DOT_BOUNDARY - max(radii)
    circle_radius = min(rng.uniform(*SPREAD) / 2, room)
    circle_x, circle_y = _from_polar(rng.uniform(0, room - circle_radius), rng.uniform(0, math.tau))

    centres = None
    while centres is None:
        centres = _try_to_place_dots(radii, circle_radius, rng)
    return [Dot(x + circle_x, y + circle_y, radius) for (x, y), radius in zip(centres, radii, strict=True)]


def _try_to_place_dots(radii: Sequence[float], circle_radius: float, rng: Random) -> list[Point] | None:
    """Find a centre for each dot such that none touch. Return None if the first dots left no room for the rest."""
    # Two dots at opposite ends of the circle fix the spread, and the rest fall inside it.
    axis = rng.uniform(0, math.tau)
    centres = []
    if len(radii) > 1:
        centres = [_from_polar(circle_radius, axis), _from_polar(-circle_radius, axis)]

    for _ in range(TRIES_PER_DOT * len(radii)):
        if len(centres) == len(radii):
            return centres
        radius = radii[len(centres)]
        distance = circle_radius * math.sqrt(rng.random())  # The root spreads the dots evenly over the area.
        candidate = _from_polar(distance, rng.uniform(0, math.tau))
        is_clear = all(
            math.dist(candidate, other_centre) >= radius + other_radius + DOT_CLEARANCE
            for other_centre, other_radius in zip(centres, radii, strict=False)
        )
        if is_clear:
            centres.append(candidate)
    return None


def _draw_dice(count: int, rng: Random) -> list[Mark]:
    """Share the pips at random among as few dice as can hold them."""
    faces = [1] * math.ceil(count / PIPS_PER_DIE)
    while sum(faces) < count:
        dice_with_room = [index for index, face in enumerate(faces) if face < PIPS_PER_DIE]
        faces[rng.choice(dice_with_room)] += 1

    scale = rng.uniform(0.85, 1.0)
    pip_radius = _draw_radii(count, rng, largest=0.105 * scale)[0]
    half_side = 0.43 * scale
    pip_spacing = 0.6 * half_side
    marks: list[Mark] = []
    for face, (column, row) in zip(faces, _DICE_PLACES[len(faces)], strict=True):
        x = 0.5 * column * scale
        y = 0.5 * row * scale
        marks += _square_outline(x, y, half_side)
        for pip_column, pip_row in _PIP_PLACES[face]:
            marks.append(Dot(x + pip_spacing * pip_column, y + pip_spacing * pip_row, pip_radius))
    return marks


def _draw_ten_frames(count: int, rng: Random) -> list[Mark]:
    """Fill a frame of two rows of five cells, in reading order. A count above ten has a second frame below."""
    cell_side = rng.uniform(0.32, 0.38)
    dot_radius = _draw_radii(count, rng, largest=0.4 * cell_side)[0]
    frame_ys = [0.0] if count <= 10 else [1.2 * cell_side, -1.2 * cell_side]
    marks: list[Mark] = []
    for frame, frame_y in enumerate(frame_ys):
        for cell in range(10):
            row, column = divmod(cell, 5)
            x = (column - 2) * cell_side
            y = frame_y + (0.5 - row) * cell_side
            marks += _square_outline(x, y, cell_side / 2)
            if 10 * frame + cell < count:
                marks.append(Dot(x, y, dot_radius))
    return marks


def _draw_tally(count: int, rng: Random) -> list[Mark]:
    """Draw bundles of five, two bundles to a row. A bundle's fifth stroke crosses its four upright ones."""
    spacing = rng.uniform(0.13, 0.18)
    half_height = rng.uniform(0.24, 0.36)
    width = rng.uniform(0.03, 0.055)
    bundle_sizes = [min(5, count - drawn) for drawn in range(0, count, 5)]
    marks: list[Mark] = []
    for index, bundle_size in enumerate(bundle_sizes):
        row, column = divmod(index, 2)
        x = 0.0 if len(bundle_sizes) == 1 else (column - 0.5) * 5.6 * spacing
        y = 0.0 if len(bundle_sizes) <= 2 else (0.5 - row) * 2.6 * half_height
        uprights = min(bundle_size, 4)
        for upright in range(uprights):
            upright_x = x + (upright - (uprights - 1) / 2) * spacing
            marks.append(Stroke(upright_x, y - half_height, upright_x, y + half_height, width=width))
        if bundle_size == 5:
            dx = 2.1 * spacing
            dy = 0.6 * half_height
            marks.append(Stroke(x - dx, y - dy, x + dx, y + dy, width=width))
    return marks


def _draw_digit(count: int, rng: Random) -> list[Mark]:
    return [Numeral(str(count), height=rng.uniform(0.55, 0.85))]


def _draw_radii(count: int, rng: Random, largest: float, variation: float = 0.0) -> list[float]:
    """Draw a total area, and share it among the dots. With no `variation`, they are all the same size."""
    lowest, highest = TOTAL_SQUARED_RADIUS
    total = math.exp(rng.uniform(math.log(lowest), math.log(highest)))
    shares = [rng.uniform(1 - variation, 1 + variation) for _ in range(count)]
    return [min(largest, math.sqrt(total * share / sum(shares))) for share in shares]


def _from_polar(distance: float, angle_rad: float) -> Point:
    return distance * math.cos(angle_rad), distance * math.sin(angle_rad)


def _square_outline(x: float, y: float, half_side: float) -> list[Mark]:
    left = x - half_side
    right = x + half_side
    bottom = y - half_side
    top = y + half_side
    corners = [(left, top), (left, bottom), (right, bottom), (right, top), (left, top)]
    return [Stroke(*start, *end, width=0.016, faint=True) for start, end in itertools.pairwise(corners)]


_DRAW_BY_FORMAT = {
    "dots": _draw_dots,
    "dice": _draw_dice,
    "ten_frame": _draw_ten_frames,
    "tally": _draw_tally,
    "digit": _draw_digit,
}
