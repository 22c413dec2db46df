"""Number line: its screens, model participant, result card and heaviest screen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from analysis.summary import Scored, first_run
from conditions.config.wording import Wording
from conditions.numberline.design import Placing, Plan
from conditions.numberline.row import Row
from conditions.numberline.settings import Settings
from experiments.booth.card import Card, Tile, amount, percent, usual_card
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Element, LinePosition, Text
from experiments.task import Person, Run

TARGET_X = -0.56  # Over the left end, far from the middle.


def line_for(layout: Layout, settings: Settings, placing: Placing) -> LinePosition:
    nudge_share = settings.nudge_pct / 100
    return layout.line(placing.ends, start_share=placing.start_share, nudge_share=nudge_share, keys=settings.keys)


def target_text(text: Wording, placing: Placing, size: float) -> Text:
    return Text(text.numeral(placing.target), x=TARGET_X, y=0.26, size=size, align="left")


def example(line: LinePosition) -> list[Element]:
    """The top number at its own end, which teaches no position."""
    target = Text(line.labels[1], x=TARGET_X, y=-0.01, size=0.05, align="left")
    return [target, *replace(line, y=-0.16, share=1.0).drawn()]


@dataclass(frozen=True)
class Estimator:
    """A model that gives small numbers too much room, and is surest near the ends."""

    log_weight: float
    spread: float  # As a share of the line.
    usual_ms: float
    noise: Random

    def __call__(self, placing: Placing) -> Reply:
        low, length = placing.ends[0], placing.ends[1] - placing.ends[0]
        along = placing.target - low
        logarithmic = math.log(along) / math.log(length) if 0 < along < length else along / length
        share = (1 - self.log_weight) * along / length + self.log_weight * logarithmic
        share += self.noise.gauss(0, self.spread * (0.2 + 4 * share * (1 - share)))
        return Reply(low + share * length, self.usual_ms * self.noise.lognormvariate(0, 0.25), click=True)


def model(person: Person) -> Estimator:
    traits, ability = person.traits, person.ability
    return Estimator(
        log_weight=min(0.9, 0.05 * math.exp(-0.5 * ability + traits.gauss(0, 0.6))),
        spread=0.03 * math.exp(-0.25 * ability + traits.gauss(0, 0.25)),
        usual_ms=2600 * math.exp(traits.gauss(0, 0.15)),
        noise=person.noise,
    )


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    return [(percent(text, score["pae_pct"]), text("error")), (amount(text, score["n_trials"]), text("placed"))]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text, score, (low, high) = run.text, first_run(scored), plan.test[0].ends
    tiles = highlights(text, score)
    if not plan.has_several_lines:
        off_by = score["pae_pct"] * (high - low) / 100
        in_numbers = text.number(off_by, decimals=0 if off_by >= 10 else 1)
        tiles.insert(1, (in_numbers, text("error_in_numbers", high=text.numeral(high))))
    return usual_card(text, tiles)


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    longest = max((*plan.practice, *plan.test), key=lambda placing: len(str(placing.target)))
    return target_text(run.text, longest, size), *replace(line_for(layout, run.settings, longest), share=0.5).view()
