"""Number comparison: its screens, model participant, result card and heaviest screen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from analysis.summary import Scored, first_run
from conditions.config.wording import Wording
from conditions.symbolic.design import Block, Comparison, Plan
from conditions.symbolic.row import Row
from conditions.symbolic.settings import Settings
from experiments.booth.card import Card, Tile, accuracy_and_time, amount, percent, usual_card
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Choices, Element, Text
from experiments.task import Person, Run

PANEL_IN_DIGITS = 2.5
LARGE_PANEL_IN_DIGITS = 3.5
MOST_COLUMNS = 10


def answers(layout: Layout, settings: Settings, size: float, plan: Plan, block: Block) -> Choices[str]:
    """L or R: the panels that a pair lies on, or buttons for smaller and larger."""
    if not settings.against_reference:
        usual = LARGE_PANEL_IN_DIGITS if layout.large else PANEL_IN_DIGITS
        return layout.panels(size * max(usual, plan.characters + 0.5), settings.keys)
    names = ("smaller", "larger") if block.test[0].larger_hand == "R" else ("larger", "smaller")
    return layout.left_right(settings.keys, (layout.text(names[0]), layout.text(names[1])), settings.key_hints)


def digits(comparison: Comparison, settings: Settings, size: float, choices: Choices[str]) -> list[Text]:
    if settings.against_reference:
        return [Text(_written(comparison.number), size=size)]
    sides = zip((comparison.reference, comparison.number), choices.buttons, strict=True)
    return [Text(_written(number), x=panel.x, y=panel.y, size=size) for number, panel in sides]


def _written(number: int) -> str:
    return str(number).replace("-", "−")


def example(layout: Layout, settings: Settings) -> list[Element]:
    panels = layout.panels(0.24, settings.keys, y=-0.07)
    caption = Text(layout.text("example"), x=panels.buttons[0].x, y=-0.235, colour="accent", box=(0.5, 0.06))
    return [*panels.buttons, *digits(Comparison(number=2, reference=7), settings, 0.09, panels), caption]


@dataclass(frozen=True)
class Judge:
    """A model that slows as two numbers draw near in ratio, and whose right hand favours the large ones."""

    base_ms: float
    ratio_slope_ms: float
    snarc_slope_ms: float
    error_rate: float
    noise: Random

    def __call__(self, comparison: Comparison) -> Reply:
        nearness = math.log(max(comparison.number, comparison.reference, comparison.distance) / comparison.distance)
        lean_ms = self.snarc_slope_ms * max(-9, min(9, comparison.number - comparison.reference)) / 2
        rt_ms = self.base_ms + self.ratio_slope_ms * nearness + (lean_ms if comparison.hand == "R" else -lean_ms)
        rt_ms += self.noise.gauss(0, 40) + self.noise.expovariate(1 / 80) - 80
        slips = self.noise.random() < self.error_rate * (0.3 + nearness)
        return Reply("R" if (comparison.hand == "R") != slips else "L", max(220, rt_ms))


def model(person: Person) -> Judge:
    traits, ability = person.traits, person.ability
    return Judge(
        base_ms=470 * math.exp(-0.07 * ability + traits.gauss(0, 0.08)) * (0.95 + 0.05 * 0.5**person.experience),
        ratio_slope_ms=65 * math.exp(-0.2 * ability + traits.gauss(0, 0.3)),
        snarc_slope_ms=traits.gauss(-7, 6),
        error_rate=min(0.15, 0.025 * math.exp(-0.3 * ability + traits.gauss(0, 0.4))),
        noise=person.noise,
    )


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    slope_ms = score["distance_slope_ms"]
    saved_ms = None if slope_ms is None else max(0, -slope_ms)
    return [*accuracy_and_time(text, score), (amount(text, saved_ms, " ms"), text("per_step"))]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text = run.text
    columns = [
        (text.number(row.distance), percent(text, round(row.accuracy_pct)), amount(text, row.mean_rt_ms))
        for row in scored.details["distances"].itertuples()
    ]
    names = (text("distance"), text("accuracy"), f"{text('mean_time')} (ms)")
    table = list(zip(names, *columns, strict=True)) if len(columns) <= MOST_COLUMNS else []
    return usual_card(text, highlights(text, first_run(scored)), table)


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    widest = max(plan.blocks[0].test, key=lambda one: len(f"{one.number}{one.reference}"))
    choices = answers(layout, run.settings, size, plan, plan.blocks[0])
    return *choices.buttons, *digits(widest, run.settings, size, choices)
