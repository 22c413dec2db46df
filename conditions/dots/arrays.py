"""Laying out one side's dots, so that their total area and their convex hull are exactly those asked for.

The dots lie in a square *field*, which runs from −1 to 1 each way.
"""

import itertools
import math
from dataclasses import dataclass
from random import Random

import scipy

from conditions.errors import NumboothError
from conditions.marks import Dot

FIELD_AREA = 4
FARTHEST_REACH = 0.94  # No dot reaches further from the middle than this, across or up and down.
LEAST_RADII_APART = 2.5  # The least distance between two dots' centres.

# The design keeps within these two limits, so that every array can be laid out.
LARGEST_HULL = 0.42  # As a share of the field.
DENSEST = 0.26  # The dots' share of their hull.

ATTEMPTS = 200
# Each dot takes the best of a few random places. More candidates spread the dots more evenly.
FIRST_CANDIDATES = 5
MORE_CANDIDATES_PER_ATTEMPT = 3

Point = tuple[float, float]


@dataclass(frozen=True)
class DotArray:
    """Describes an array of equal dots. The same four values always give the same picture."""

    count: int
    area: float  # Of all the dots together, as a share of the field.
    hull: float  # The area of the convex hull that goes round the dots' edges, as a share of the field.
    seed: int

    def marks(self) -> tuple[Dot, ...]:
        """Lay the dots out, and return the place and radius of each."""
        rng = Random(self.seed)
        radius = math.sqrt(FIELD_AREA * self.area / self.count / math.pi)
        # Only the arrangement is tried again, so that a hard one cannot bias the areas.
        for attempt in range(ATTEMPTS):
            candidates = FIRST_CANDIDATES + MORE_CANDIDATES_PER_ATTEMPT * attempt
            scattered = _scatter(self.count, candidates, rng)
            centres = _fit_to_hull(scattered, radius, FIELD_AREA * self.hull)
            if _are_inside_field(centres, radius) and _are_apart(centres, radius):
                return tuple(Dot(x, y, radius) for x, y in centres)
        raise NumboothError(f"{self} cannot be laid out. Lower most_dots, size_ratio or spacing_ratio.")


def _are_inside_field(centres: list[Point], radius: float) -> bool:
    farthest_centre = max(max(abs(x), abs(y)) for x, y in centres)
    return farthest_centre + radius <= FARTHEST_REACH


def _are_apart(centres: list[Point], radius: float) -> bool:
    pairs = itertools.combinations(centres, 2)
    return all(math.dist(first, second) >= LEAST_RADII_APART * radius for first, second in pairs)


def _scatter(count: int, candidates: int, rng: Random) -> list[Point]:
    """Scatter points in a circle, each at the loneliest of a few random places (Mitchell's best-candidate sampling)."""
    points = [_random_point_in_circle(rng)]

    def distance_to_nearest_point(place: Point) -> float:
        # This runs between trials, and `map` is quicker here than a loop.
        return min(map(math.dist, points, itertools.repeat(place)))

    while len(points) < count:
        places = [_random_point_in_circle(rng) for _ in range(candidates)]
        points.append(max(places, key=distance_to_nearest_point))
    return points


def _random_point_in_circle(rng: Random) -> Point:
    distance = math.sqrt(rng.random())  # Without the root, points would crowd the middle.
    angle = rng.uniform(0, math.tau)
    return distance * math.cos(angle), distance * math.sin(angle)


def _fit_to_hull(points: list[Point], radius: float, hull_area: float) -> list[Point]:
    """Centre the points, and spread them until dots of this radius on them have a hull of this area.

    The dots' hull is that of their centres, plus a strip along its outline, plus one dot. So the scale must solve
    `inner_area · scale² + strip_area · scale = hull_area − dot_area`.
    """
    outline = scipy.spatial.ConvexHull(points)
    # In two dimensions, SciPy's `volume` is the area, and its `area` is the perimeter.
    inner_area = outline.volume
    strip_area = outline.area * radius
    area_to_fill = hull_area - math.pi * radius**2
    scale = (math.sqrt(strip_area**2 + 4 * inner_area * area_to_fill) - strip_area) / (2 * inner_area)

    xs = [x for x, _ in points]
    ys = [y for _, y in points]
    middle_x = (min(xs) + max(xs)) / 2
    middle_y = (min(ys) + max(ys)) / 2
    return [(scale * (x - middle_x), scale * (y - middle_y)) for x, y in points]
