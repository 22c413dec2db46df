"""Subitizing: its model participant, result screen and heaviest screen."""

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
from experiments.eucalculia import masks_over, place_quantities
from experiments.support.eucalculia import breakdown_cells, breakdown_headings, training_card
from experiments.task import Person, Run

VALUES_PER_TABLE = 10


@dataclass(frozen=True)
class Enumerator:
    """Answers as a participant who sees small quantities at a glance, and must count the items beyond those."""

    subitizing_range: float
    base_ms: float
    counting_ms: float  # For each item that is counted.
    learnt_items: float  # How many items beyond the range it has learnt to recognise in a flash.
    lapse_rate: float
    noise: Random

    def __call__(self, flash: Flash) -> Reply:
        value = flash.quantity.value
        if flash.exposure_ms is None:
            items_to_count = max(0.0, value - self.subitizing_range)
            glance_ms = 35 * (value - items_to_count)
            share_seen = 1.0
        else:
            items_to_count = max(0.0, value - self.subitizing_range - self.learnt_items)
            glance_ms = 10 * value
            exposure_needed_ms = 30 + 160 * items_to_count
            share_seen = min(1.0, flash.exposure_ms / exposure_needed_ms)

        response = value
        error_rate = self.lapse_rate + 0.012 * items_to_count + 0.6 * (1 - share_seen)
        if self.noise.random() < error_rate:
            neighbours = [number for number in (value - 1, value + 1) if 1 <= number <= flash.max_value]
            response = self.noise.choice(neighbours)
        typical_ms = self.base_ms + glance_ms + self.counting_ms * items_to_count
        return Reply(response, typical_ms * self.noise.lognormvariate(0, 0.1))


def model(person: Person) -> Enumerator:
    """Make a model participant, who with practice counts faster and recognises more at a glance."""
    traits = person.traits
    ability = person.ability
    novelty = 0.7**person.experience  # 1 in the first run, and then falling towards 0.
    untrained_range = min(4.8, max(2.5, 3.5 + 0.25 * ability + traits.gauss(0, 0.35)))
    return Enumerator(
        subitizing_range=untrained_range + 0.3 * (1 - novelty),
        base_ms=500 * math.exp(-0.05 * ability + traits.gauss(0, 0.08)),
        counting_ms=300 * math.exp(-0.1 * ability + traits.gauss(0, 0.15)) * (0.8 + 0.2 * novelty),
        learnt_items=0.5 + person.experience * 0.8 * math.exp(0.3 * ability),
        lapse_rate=0.02 * math.exp(traits.gauss(0, 0.4)),
        noise=person.noise,
    )


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    """Make the result screen. Its tables have a column for each value."""
    text = run.text
    headings = (text("value"), *breakdown_headings(text))
    columns = [(str(int(row.value)), *breakdown_cells(text, row)) for row in scored.details["values"].itertuples()]
    tables = []
    for start in range(0, len(columns), VALUES_PER_TABLE):
        table_columns = [headings, *columns[start : start + VALUES_PER_TABLE]]
        table_rows = list(zip(*table_columns, strict=True))
        tables.append(table_rows)
    return training_card(text, plan, scored, tables, progress_label=text("mastered"))


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return a mask together with the larger keypad."""
    figures = place_quantities([Quantity(1, "dots", seed=0)], size)
    return (*masks_over(figures, seed=0), *layout.keypad(2).buttons)
