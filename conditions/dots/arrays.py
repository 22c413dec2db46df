"""Laying out one side's dots, so that their total area and their convex hull are exactly those asked for."""

import itertools
import math
from dataclasses import dataclass
from random import Random

import scipy

from conditions.errors import NumboothError
from conditions.marks import Dot

FIELD_AREA = 4  # It runs from −1 to 1 each way.
EDGE = 0.94  # No dot reaches further.
APART = 2.5  # The least distance between two dots' centres, in radii.
# The design keeps within these, so that every array can be laid out.
LARGEST_HULL = 0.42  # As a share of the field.
DENSEST = 0.26  # The dots' share of their hull.
CHOICES = 5
ATTEMPTS = 200
Point = tuple[float, float]


@dataclass(frozen=True)
class DotArray:
    """Equal dots. The areas are shares of the field, and the hull goes round the dots' edges."""

    count: int
    area: float
    hull: float
    seed: int

    def marks(self) -> tuple[Dot, ...]:
        rng, radius = Random(self.seed), math.sqrt(FIELD_AREA * self.area / self.count / math.pi)
        for attempt in range(ATTEMPTS):
            # Only the arrangement is tried again, so that a hard one cannot bias the areas.
            points = _scaled(_scattered(self.count, CHOICES + 3 * attempt, rng), radius, FIELD_AREA * self.hull)
            is_inside = max(abs(value) for point in points for value in point) + radius <= EDGE
            if is_inside and all(math.dist(*pair) >= APART * radius for pair in itertools.combinations(points, 2)):
                return tuple(Dot(x, y, radius) for x, y in points)
        raise NumboothError(f"{self} cannot be laid out. Lower most_dots, size_ratio or spacing_ratio.")


def _scattered(count: int, choices: int, rng: Random) -> list[Point]:
    """In a circle, each at the loneliest of a few random places (Mitchell's best-candidate sampling)."""

    def anywhere() -> Point:
        distance, angle = math.sqrt(rng.random()), rng.uniform(0, math.tau)
        return distance * math.cos(angle), distance * math.sin(angle)

    points = [anywhere()]
    while len(points) < count:
        places = (anywhere() for _ in range(choices))
        points.append(max(places, key=lambda place: min(map(math.dist, points, itertools.repeat(place)))))
    return points


def _scaled(points: list[Point], radius: float, hull: float) -> list[Point]:
    """Centred, and spread until dots of this radius have this hull.

    The dots' hull is that of their centres, plus a strip along its outline, plus one dot.
    """
    outline = scipy.spatial.ConvexHull(points)
    inner, strip, rest = outline.volume, outline.area * radius, hull - math.pi * radius**2
    scale = (math.sqrt(strip**2 + 4 * inner * rest) - strip) / (2 * inner)
    middle_x, middle_y = ((min(values) + max(values)) / 2 for values in zip(*points, strict=True))
    return [(scale * (x - middle_x), scale * (y - middle_y)) for x, y in points]
