"""Dot comparison: its pictures, model participant, result card and heaviest screen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from analysis.summary import Scored, first_run
from conditions.config.wording import Wording
from conditions.dots.arrays import DotArray
from conditions.dots.design import Pair, Plan
from conditions.dots.row import Row
from conditions.dots.settings import Settings
from experiments.booth.card import Card, Tile, accuracy_and_time, breakdown_table, usual_card
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Choices, Element, Figure, Text
from experiments.task import Person, Run

# The side with more has the smaller dots, as the instructions warn.
EXAMPLE = Pair(DotArray(6, area=0.09, hull=0.36, seed=1), DotArray(15, area=0.06, hull=0.42, seed=2), ratio=2.5)
THREE_IN_FOUR_Z = 0.6745


def arrays(pair: Pair, panels: Choices[str]) -> list[Figure]:
    sides = zip((pair.left, pair.right), panels.buttons, strict=True)
    return [Figure(array, panel.height, panel.x, panel.y) for array, panel in sides]


def example(layout: Layout, settings: Settings) -> list[Element]:
    panels = layout.panels(0.32, settings.keys, y=-0.07)
    caption = Text(layout.text("example"), x=panels.buttons[1].x, y=-0.27, colour="accent", box=(0.4, 0.06))
    return [*panels.buttons, *arrays(EXAMPLE, panels), caption]


@dataclass(frozen=True)
class Comparer:
    """A model whose impression of a number is noisy in proportion to it, and who hesitates when two are close."""

    weber_fraction: float
    base_ms: float
    noise: Random

    def __call__(self, pair: Pair) -> Reply:
        left, right = (self.noise.gauss(one.count, self.weber_fraction * one.count) for one in (pair.left, pair.right))
        rt_ms = self.base_ms + self.noise.gauss(0, 50) + self.noise.expovariate(pair.ratio**2 / 300)
        return Reply("L" if left > right else "R", max(250, rt_ms))


def model(person: Person) -> Comparer:
    traits, ability = person.traits, person.ability
    return Comparer(
        weber_fraction=0.19 * math.exp(-0.15 * ability + traits.gauss(0, 0.25)),
        base_ms=560 * math.exp(-0.05 * ability + traits.gauss(0, 0.1)),
        noise=person.noise,
    )


def told_from_100(weber_fraction: float | None) -> int | None:
    """The number that is seen to be more than 100 three times in four, by the model that defines the fraction."""
    spread = (THREE_IN_FOUR_Z * (weber_fraction or math.inf)) ** 2
    return round(100 * (1 + math.sqrt(spread * (2 - spread))) / (1 - spread)) if spread < 0.5 else None


def _limit_found(score: Mapping[str, Any]) -> int | None:
    """None beyond the ratios that were shown, where it would be a guess."""
    more = told_from_100(score["weber_fraction"])
    return more if more and more <= 100 * score["largest_ratio"] else None


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    more = _limit_found(score)
    limit = text("told_apart", more=more) if more else text("no_value")
    return [*accuracy_and_time(text, score), (limit, text("told_apart_label"))]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text, score = run.text, first_run(scored)
    ratios = scored.details["ratios"][::-1].itertuples()
    rows = [(text("ratio_value", more=text.number(100 * row.ratio)), row) for row in ratios]
    card = usual_card(text, highlights(text, score), breakdown_table(text, text("ratio"), rows))
    return card if _limit_found(score) else replace(card, lead=text(score["weber_note"] or "too_hard"))


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    panels = layout.panels(size, run.settings.keys)
    widest = max(plan.test, key=lambda pair: pair.left.hull)
    return *panels.buttons, *layout.key_hints(panels), *arrays(widest, panels)
