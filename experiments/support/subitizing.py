"""Subitizing: the model participant, result card and heaviest screen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from analysis.summary import Scored
from conditions.eucalculia.drawing import Quantity
from conditions.subitizing.design import Flash, Plan
from conditions.subitizing.row import Row
from conditions.subitizing.settings import Settings
from experiments.booth.card import Card
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Element
from experiments.eucalculia import figures, masks
from experiments.support.eucalculia import breakdown, training_card
from experiments.task import Person, Run

VALUES_PER_TABLE = 10


@dataclass(frozen=True)
class Enumerator:
    """A model that sees small quantities at a glance, counts larger ones, and recognises more with practice."""

    range: float
    base_ms: float
    counting_ms: float  # Per item beyond the range.
    patterns: float  # How many more items it has learnt to recognise in a flash.
    lapse_rate: float
    noise: Random

    def __call__(self, flash: Flash) -> Reply:
        value = flash.quantity.value
        beyond = max(0.0, value - self.range - (self.patterns if flash.exposure_ms else 0))
        rt_ms = (
            self.base_ms + (35 * (value - beyond) if not flash.exposure_ms else 10 * value) + self.counting_ms * beyond
        )
        time_enough = 1.0 if flash.exposure_ms is None else min(1.0, flash.exposure_ms / (30 + 160 * beyond))
        if self.noise.random() < self.lapse_rate + 0.012 * beyond + 0.6 * (1 - time_enough):
            value += self.noise.choice([step for step in (-1, 1) if 1 <= value + step <= flash.max_value])
        return Reply(value, rt_ms * self.noise.lognormvariate(0, 0.1))


def model(person: Person) -> Enumerator:
    traits, ability = person.traits, person.ability
    return Enumerator(
        range=min(4.8, max(2.5, 3.5 + 0.25 * ability + traits.gauss(0, 0.35))) + 0.3 * (1 - 0.7**person.experience),
        base_ms=500 * math.exp(-0.05 * ability + traits.gauss(0, 0.08)),
        counting_ms=300 * math.exp(-0.1 * ability + traits.gauss(0, 0.15)) * (0.8 + 0.2 * 0.7**person.experience),
        patterns=0.5 + person.experience * 0.8 * math.exp(0.3 * ability),
        lapse_rate=0.02 * math.exp(traits.gauss(0, 0.4)),
        noise=person.noise,
    )


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text = run.text
    names = (text("value"), text("trials"), text("accuracy"), f"{text('mean_time')} (ms)")
    columns = [(str(value), *cells) for value, *cells in breakdown(text, scored, "values")]
    tables = [
        list(zip(names, *columns[start : start + VALUES_PER_TABLE], strict=True))
        for start in range(0, len(columns), VALUES_PER_TABLE)
    ]
    return training_card(text, plan, scored, tables, text("mastered"))


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    return *masks(figures([Quantity(1, "dots", 0)], size), 0), *layout.keypad(2).buttons
