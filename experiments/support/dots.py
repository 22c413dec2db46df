"""What the script of dot comparison needs: its pictures, its result screen and its model participant."""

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
from conditions.dots.settings import MOST_RATIOS, Settings
from experiments.booth.card import Card, Tile, accuracy_and_time, breakdown_table, usual_card
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Choices, Element, Figure, Text
from experiments.task import Person, Run

# The side with more has the smaller dots, as the instructions warn.
EXAMPLE_PAIR = Pair(DotArray(6, area=0.09, hull=0.36, seed=1), DotArray(15, area=0.06, hull=0.42, seed=2), ratio=2.5)
THREE_IN_FOUR_Z = 0.6745  # Three quarters of a standard normal distribution lie below this.
FASTEST_MS = 250  # Of the model participant.


def arrays_on_panels(pair: Pair, panels: Choices[str]) -> list[Figure]:
    """Draw each of the two arrays so that it fills the panel on its side."""
    left, right = panels.buttons
    return [
        Figure(pair.left, left.height, left.x, left.y),
        Figure(pair.right, right.height, right.x, right.y),
    ]


def example_picture(layout: Layout, settings: Settings) -> list[Element]:
    """Draw the pair on the instructions page, with a caption under the side that has more."""
    panels = layout.panels(0.32, settings.keys, y=-0.07)
    right_panel = panels.buttons[1]
    caption = Text(layout.text("example"), x=right_panel.x, y=-0.27, colour="accent", box=(0.4, 0.06))
    return [*panels.buttons, *arrays_on_panels(EXAMPLE_PAIR, panels), caption]


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return the fullest screen, which is checked to fit: a widely spread pair, with its panels and key hints."""
    panels = layout.panels(size, run.settings.keys)
    widest = max(plan.test, key=lambda pair: pair.left.hull)
    return [*panels.buttons, *layout.key_hints(panels), *arrays_on_panels(widest, panels)]


def told_from_100(weber_fraction: float | None) -> int | None:
    """Put a Weber fraction w in everyday terms: the number n that is seen to be more than 100 three times in four.

    By the model that defines w, n solves `(n − 100) / (w · √(n² + 100²)) = THREE_IN_FOUR_Z`. The result is None if
    there is no w, or if w is so coarse that n would be 373 or more.
    """
    if not weber_fraction:
        return None
    spread = (THREE_IN_FOUR_Z * weber_fraction) ** 2
    if spread < 0.5:
        return round(100 * (1 + math.sqrt(spread * (2 - spread))) / (1 - spread))
    return None


def _threshold_to_show(score: Mapping[str, Any]) -> int | None:
    """Return a run's `told_from_100`, or None if that lies beyond the ratios shown, where it would be a guess."""
    threshold = told_from_100(score["weber_fraction"])
    if threshold is not None and threshold <= 100 * score["largest_ratio"]:
        return threshold
    return None


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    """Return the main figures: accuracy, mean time, and the number of dots that can be told from 100."""
    threshold = _threshold_to_show(score)
    figure = text("no_value") if threshold is None else text("told_apart", more=threshold)
    return [*accuracy_and_time(text, score), (figure, text("told_apart_label"))]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    """Make the result screen: the main figures, and a table of the ratios. If there is no threshold, it says why."""
    text = run.text
    score = first_run(scored)
    easiest_first = scored.details["ratios"][::-1]
    rows = [(text("ratio_value", more=text.number(100 * row.ratio)), row) for row in easiest_first.itertuples()]
    table = breakdown_table(text, text("ratio"), rows) if len(rows) <= MOST_RATIOS else ()  # More have no room.
    card = usual_card(text, highlights(text, score), table)
    if _threshold_to_show(score) is None:
        return replace(card, lead=text(score["weber_note"] or "too_hard"))
    return card


@dataclass(frozen=True)
class Comparer:
    """Answers as a model participant who sees larger numbers less exactly, and hesitates when two are close."""

    weber_fraction: float  # The noise in their impression of a number, as a share of that number.
    base_ms: float
    noise: Random

    def __call__(self, pair: Pair) -> Reply:
        seen_left = self.noise.gauss(pair.left.count, self.weber_fraction * pair.left.count)
        seen_right = self.noise.gauss(pair.right.count, self.weber_fraction * pair.right.count)
        jitter_ms = self.noise.gauss(0, 50)
        hesitation_ms = self.noise.expovariate(pair.ratio**2 / 300)  # On average, 300 ms over the ratio squared.
        rt_ms = self.base_ms + jitter_ms + hesitation_ms
        return Reply("L" if seen_left > seen_right else "R", max(FASTEST_MS, rt_ms))


def model(person: Person) -> Comparer:
    """Draw a model participant. The abler have a finer sense of number, and are a little faster."""
    traits = person.traits
    ability = person.ability
    return Comparer(
        weber_fraction=0.19 * math.exp(-0.15 * ability + traits.gauss(0, 0.25)),
        base_ms=560 * math.exp(-0.05 * ability + traits.gauss(0, 0.1)),
        noise=person.noise,
    )
