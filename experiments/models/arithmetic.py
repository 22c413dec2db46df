"""A model that is slower on large problems and on near misses."""

import math
from dataclasses import dataclass
from random import Random

from conditions.arithmetic.problem import SMALL_MAX_SUM, Problem
from experiments.booth.model_input import Reply
from experiments.task import Person


@dataclass(frozen=True)
class Verifier:
    base_ms: float
    size_effect_ms: float
    split_gradient_ms: float
    error_rate: float
    noise: Random

    def __call__(self, problem: Problem) -> Reply:
        large, distance = problem.is_large(SMALL_MAX_SUM), abs(problem.off_by)
        nearness = max(0, 5 - distance) / 4 if distance else 0
        typical_ms = (
            self.base_ms + large * self.size_effect_ms + bool(distance) * 60 + nearness * self.split_gradient_ms
        )
        rt_ms = typical_ms + self.noise.gauss(0, 90) + self.noise.expovariate(1 / 200) - 200
        wrong = self.noise.random() < self.error_rate * (1.4 if large else 0.6)
        return Reply(["T" if (distance == 0) != wrong else "F"], max(250, rt_ms))


def model(person: Person) -> Verifier:
    traits, ability = person.traits, person.ability
    return Verifier(
        base_ms=950 * math.exp(-0.1 * ability + traits.gauss(0, 0.1)) * (0.93 + 0.07 * 0.5**person.experience),
        size_effect_ms=165 * math.exp(-0.35 * ability + traits.gauss(0, 0.35)),
        split_gradient_ms=traits.gauss(110 + 25 * ability, 55),
        error_rate=min(0.35, 0.06 * math.exp(-0.45 * ability + traits.gauss(0, 0.4))),
        noise=person.noise,
    )
