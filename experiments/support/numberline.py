"""What the script of the number line needs: its pictures, its result screen and its model participant."""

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

TARGET_X = -0.56  # The target stands over the left end, so that it does not mark the middle.


def line_for(layout: Layout, settings: Settings, placing: Placing) -> LinePosition:
    """Make the line on which a trial is answered."""
    nudge_share = settings.nudge_pct / 100
    return layout.line(placing.ends, start_share=placing.start_share, nudge_share=nudge_share, keys=settings.keys)


def target_text(text: Wording, placing: Placing, size: float) -> Text:
    """Make the stimulus: the number to place."""
    return Text(text.numeral(placing.target), x=TARGET_X, y=0.26, size=size, align="left")


def example_picture(line: LinePosition) -> list[Element]:
    """Draw the line on the instructions page. It marks the top number at its own end, which teaches no position."""
    top_number = line.labels[1]
    target = Text(top_number, x=TARGET_X, y=-0.01, size=0.05, align="left")
    marked_line = replace(line, y=-0.16, share=1.0)
    return [target, *marked_line.drawn()]


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return the fullest screen, which is checked to fit: the longest target, with its line and a marker."""
    longest = max(plan.practice + plan.test, key=lambda placing: len(str(placing.target)))
    marked_line = replace(line_for(layout, run.settings, longest), share=0.5)
    return [target_text(run.text, longest, size), *marked_line.view()]


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    """Return the main figures: the mean error as a share of the line, and how many numbers were placed."""
    return [
        (percent(text, score["pae_pct"]), text("error")),
        (amount(text, score["n_trials"]), text("placed")),
    ]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    """Make the result screen. If the run had only one line, it also gives the error in that line's numbers."""
    text = run.text
    score = first_run(scored)
    error_tile, count_tile = highlights(text, score)
    if plan.has_several_lines:
        return usual_card(text, [error_tile, count_tile])

    low, high = plan.test[0].ends
    error = score["pae_pct"] * (high - low) / 100
    figure = text.number(error, decimals=0 if error >= 10 else 1)
    in_numbers_tile = (figure, text("error_in_numbers", high=text.numeral(high)))
    return usual_card(text, [error_tile, in_numbers_tile, count_tile])


@dataclass(frozen=True)
class Estimator:
    """Answers as a model participant who gives small numbers too much room, and is surest near the ends."""

    log_weight: float  # From 0 for linear estimates to 1 for logarithmic ones.
    spread: float  # The noise in their estimates, as a share of the line.
    usual_ms: float
    noise: Random

    def __call__(self, placing: Placing) -> Reply:
        low, high = placing.ends
        length = high - low
        from_left_end = placing.target - low
        is_an_end = placing.target in placing.ends  # The ends are in the same place on any scale.
        log_share = from_left_end / length if is_an_end else math.log(from_left_end) / math.log(length)
        share = (1 - self.log_weight) * from_left_end / length + self.log_weight * log_share

        centrality = 4 * share * (1 - share)  # 1 in the middle of the line, and 0 at its ends.
        share += self.noise.gauss(0, self.spread * (0.2 + centrality))
        rt_ms = self.usual_ms * self.noise.lognormvariate(0, 0.25)
        return Reply(low + share * length, rt_ms, click=True)


def model(person: Person) -> Estimator:
    """Draw a model participant. The abler are more linear and more exact."""
    traits = person.traits
    ability = person.ability
    return Estimator(
        log_weight=min(0.9, 0.05 * math.exp(-0.5 * ability + traits.gauss(0, 0.6))),
        spread=0.03 * math.exp(-0.25 * ability + traits.gauss(0, 0.25)),
        usual_ms=2600 * math.exp(traits.gauss(0, 0.15)),
        noise=person.noise,
    )
