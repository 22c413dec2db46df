"""The relational mode: its model participant, result screen and heaviest screen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from analysis.summary import Scored
from conditions.eucalculia.drawing import Quantity
from conditions.relational.design import Plan
from conditions.relational.row import Row
from conditions.relational.settings import Settings
from experiments.booth.card import Card
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Element
from experiments.eucalculia import masks_over, place_quantities
from experiments.support.eucalculia import breakdown_cells, breakdown_headings, training_card
from experiments.task import Person, Run

# The worked examples that the lessons' text describes.
EXAMPLE_PAIRS = [
    [Quantity(3, "dice", seed=1), Quantity(2, "dice", seed=1)],
    [Quantity(1, "dice", seed=1), Quantity(4, "dice", seed=1)],
]
# What the model participant typically does at layers 0 to 3.
TYPICAL_MS = (1050, 2300, 1900, 1800)
TYPICAL_ERROR_RATES = (0.08, 0.2, 0.18, 0.22)


@dataclass(frozen=True)
class Reasoner:
    """Answers as a participant who errs more on deeper questions and on larger values."""

    slowness: float  # Multiplies the typical times.
    fallibility: float  # Multiplies the typical error rates.
    noise: Random

    def __call__(self, row: Row) -> Reply:
        error_rate = min(0.5, TYPICAL_ERROR_RATES[row.layer] * self.fallibility * (0.6 + 0.1 * row.max_value))
        typical_ms = TYPICAL_MS[row.layer] * self.slowness * (0.92 + 0.02 * row.max_value)
        rt_ms = typical_ms * self.noise.lognormvariate(0, 0.2)
        if self.noise.random() < error_rate:
            return Reply(self._wrong_answer(row.truth), rt_ms)
        return Reply(row.truth, rt_ms)

    def _wrong_answer(self, truth: str) -> str:
        if truth == "Y":
            return "N"
        if truth == "N":
            return "Y"
        return str(int(truth) + self.noise.choice((1, 2)))


def model(person: Person) -> Reasoner:
    """Make a model participant, who gets faster and more accurate with practice."""
    traits = person.traits
    ability = person.ability
    novelty = 0.75**person.experience  # 1 in the first run, and then falling towards 0.
    return Reasoner(
        slowness=math.exp(-0.06 * ability + traits.gauss(0, 0.07)) * (0.8 + 0.2 * novelty),
        fallibility=math.exp(-0.4 * ability + traits.gauss(0, 0.3)) * (0.4 + 0.6 * novelty),
        noise=person.noise,
    )


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    """Make the result screen. Its table has a row for each layer."""
    text = run.text
    table = [(text("layer"), *breakdown_headings(text))]
    for row in scored.details["layers"].itertuples():
        table.append((text(f"layer_{int(row.layer)}"), *breakdown_cells(text, row)))
    level_rule = text(
        "window_rule",
        percent=text.number(run.settings.level_up_pct),
        size=plan.window_size,
        time=run.settings.level_up_rt_ms,
    )
    return training_card(text, plan, scored, [table], progress_label=text("window"), level_rule=level_rule)


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return the two masks of a pair."""
    return masks_over(place_quantities(EXAMPLE_PAIRS[0], size), seed=0)
