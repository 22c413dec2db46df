"""The relational mode: the model participant, result card and heaviest screen."""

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
from experiments.eucalculia import figures, masks
from experiments.support.eucalculia import breakdown, training_card
from experiments.task import Person, Run

# The worked examples that the lessons' text describes.
EXAMPLE_PAIRS = [[Quantity(value, "dice", 1) for value in pair] for pair in ((3, 2), (1, 4))]
TYPICAL_MS = (1050, 2300, 1900, 1800)  # By layer.
ERROR_RATES = (0.08, 0.2, 0.18, 0.22)


@dataclass(frozen=True)
class Reasoner:
    """A model that errs more on deeper questions and larger values, and improves with practice."""

    slowness: float
    fallibility: float
    noise: Random

    def __call__(self, row: Row) -> Reply:
        error_rate = min(0.5, ERROR_RATES[row.layer] * self.fallibility * (0.6 + 0.1 * row.max_value))
        rt_ms = (
            TYPICAL_MS[row.layer] * self.slowness * (0.92 + 0.02 * row.max_value) * self.noise.lognormvariate(0, 0.2)
        )
        if self.noise.random() >= error_rate:
            return Reply(row.truth, rt_ms)
        wrong = {"Y": "N", "N": "Y"}.get(row.truth) or str(int(row.truth) + self.noise.choice((1, 2)))
        return Reply(wrong, rt_ms)


def model(person: Person) -> Reasoner:
    traits, ability, novelty = person.traits, person.ability, 0.75**person.experience
    return Reasoner(
        slowness=math.exp(-0.06 * ability + traits.gauss(0, 0.07)) * (0.8 + 0.2 * novelty),
        fallibility=math.exp(-0.4 * ability + traits.gauss(0, 0.3)) * (0.4 + 0.6 * novelty),
        noise=person.noise,
    )


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text, settings = run.text, run.settings
    header = (text("layer"), text("trials"), text("accuracy"), f"{text('mean_time')} (ms)")
    rows = [(text(f"layer_{layer}"), *cells) for layer, *cells in breakdown(text, scored, "layers")]
    rule = text(
        "window_rule",
        percent=text.number(settings.level_up_pct),
        size=plan.window_size,
        time=settings.level_up_rt_ms,
    )
    return training_card(text, plan, scored, [[header, *rows]], text("window"), rule)


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    return masks(figures(EXAMPLE_PAIRS[0], size), 0)
