"""How a quantity and its mask look. A drawing depends only on its value, format and seed."""

import math
from dataclasses import dataclass
from random import Random

from conditions.marks import Dot, Mark, Numeral, Stroke

# Both are drawn afresh for each picture, whatever its number, so that neither is a cue to it.
TOTAL_SQUARED_RADIUS = (0.022, 0.085)
SPREAD = (1.15, 1.65)  # The distance between the two farthest random dots.
CLEARANCE = 0.05
MASK_VARIANTS = 4


@dataclass(frozen=True)
class Quantity:
    value: int
    format: str
    seed: int

    def marks(self) -> tuple[Mark, ...]:
        return tuple(_FORMATS[self.format](self.value, Random(self.seed)))


@dataclass(frozen=True)
class Mask:
    variant: int

    def marks(self) -> tuple[Mark, ...]:
        rng = Random(self.variant)
        marks: list[Mark] = []
        for cell in range(81):
            x, y = (0.2 * (step - 4) + rng.uniform(-0.04, 0.04) for step in divmod(cell, 9))
            angle = rng.uniform(0, math.pi)
            dx, dy = 0.13 * math.cos(angle), 0.13 * math.sin(angle)
            stroke = Stroke(x - dx, y - dy, x + dx, y + dy, width=0.04)
            marks.append(Dot(x, y, rng.uniform(0.04, 0.11)) if rng.random() < 0.5 else stroke)
        return tuple(marks)


def _radii(count: int, rng: Random, largest: float, variation: float = 0.0) -> list[float]:
    total = math.exp(rng.uniform(*map(math.log, TOTAL_SQUARED_RADIUS)))
    shares = [rng.uniform(1 - variation, 1 + variation) for _ in range(count)]
    return [min(largest, math.sqrt(total * share / sum(shares))) for share in shares]


def _dots(count: int, rng: Random) -> list[Mark]:
    radii, reach = _radii(count, rng, largest=0.3, variation=0.45), rng.uniform(*SPREAD) / 2
    reach = min(reach, 0.99 - max(radii))
    slack = 0.99 - max(radii) - reach
    centre = _polar(rng.uniform(0, slack), rng.uniform(0, math.tau))
    while True:
        # Two dots at opposite ends of a circle fix the spread; the rest fall inside it.
        axis = rng.uniform(0, math.tau)
        places = [_polar(reach, axis), _polar(-reach, axis)] if count > 1 else []
        for _ in range(200 * count):
            if len(places) == count:
                return [Dot(x + centre[0], y + centre[1], r) for (x, y), r in zip(places, radii, strict=True)]
            place, radius = (
                _polar(reach * math.sqrt(rng.random()), rng.uniform(0, math.tau)),
                radii[len(places)],
            )
            if all(math.dist(place, at) >= radius + r + CLEARANCE for at, r in zip(places, radii, strict=False)):
                places.append(place)


def _polar(distance: float, angle: float) -> tuple[float, float]:
    return distance * math.cos(angle), distance * math.sin(angle)


def _outline(left: float, bottom: float, right: float, top: float) -> list[Mark]:
    corners = [(left, bottom), (right, bottom), (right, top), (left, top)]
    return [Stroke(*corners[at - 1], *corners[at], 0.016, faint=True) for at in range(4)]


def _dice(count: int, rng: Random) -> list[Mark]:
    faces = [1] * math.ceil(count / 6)
    while sum(faces) < count:
        faces[rng.choice([at for at, face in enumerate(faces) if face < 6])] += 1
    scale = rng.uniform(0.85, 1.0)
    radius = _radii(count, rng, largest=0.105 * scale)[0]
    layouts = {
        1: [(0, 0)],
        2: [(-1, 0), (1, 0)],
        3: [(-1, 1), (1, 1), (0, -1)],
        4: [(-1, 1), (1, 1), (-1, -1), (1, -1)],
    }
    marks: list[Mark] = []
    for face, (column, row) in zip(faces, layouts[len(faces)], strict=True):
        x, y, half = 0.5 * column * scale, 0.5 * row * scale, 0.43 * scale
        pips = [(-1, 1), (1, -1), (1, 1), (-1, -1), (-1, 0), (1, 0)][: face // 2 * 2]
        if face % 2:
            pips.insert(0, (0, 0))
        marks += _outline(x - half, y - half, x + half, y + half)
        marks += [Dot(x + 0.6 * half * dx, y + 0.6 * half * dy, radius) for dx, dy in pips]
    return marks


def _ten_frame(count: int, rng: Random) -> list[Mark]:
    cell = rng.uniform(0.32, 0.38)
    radius = _radii(count, rng, largest=0.4 * cell)[0]
    marks: list[Mark] = []
    for frame, middle in enumerate([0.0] if count <= 10 else [1.2 * cell, -1.2 * cell]):
        for place in range(10):
            x, y = (place % 5 - 2) * cell, middle + (0.5 - place // 5) * cell
            marks += _outline(x - cell / 2, y - cell / 2, x + cell / 2, y + cell / 2)
            if 10 * frame + place < count:
                marks.append(Dot(x, y, radius))
    return marks


def _tally(count: int, rng: Random) -> list[Mark]:
    step, half, width = rng.uniform(0.13, 0.18), rng.uniform(0.24, 0.36), rng.uniform(0.03, 0.055)
    bundles = [min(5, count - start) for start in range(0, count, 5)]
    marks: list[Mark] = []
    for at, bundle in enumerate(bundles):
        x = 0.0 if len(bundles) == 1 else (at % 2 - 0.5) * 5.6 * step
        y = 0.0 if len(bundles) <= 2 else (0.5 - at // 2) * 2.6 * half
        uprights = min(bundle, 4)
        for place in range(uprights):
            across = x + (place - (uprights - 1) / 2) * step
            marks.append(Stroke(across, y - half, across, y + half, width=width))
        if bundle == 5:
            marks.append(Stroke(x - 2.1 * step, y - 0.6 * half, x + 2.1 * step, y + 0.6 * half, width=width))
    return marks


def _digit(count: int, rng: Random) -> list[Mark]:
    return [Numeral(str(count), rng.uniform(0.55, 0.85))]


_FORMATS = {"dots": _dots, "dice": _dice, "ten_frame": _ten_frame, "tally": _tally, "digit": _digit}
