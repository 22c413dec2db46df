"""What the script of number comparison needs: its pictures, its result screen and its model participant."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from analysis.summary import Scored, first_run
from conditions.config.wording import Wording
from conditions.symbolic.design import OTHER_HAND, Block, Comparison, Plan
from conditions.symbolic.row import Row
from conditions.symbolic.settings import Settings
from experiments.booth.card import Card, Tile, accuracy_and_time, amount, percent, usual_card
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Choices, Element, StimulusLine, Text
from experiments.task import Person, Run

# The side of the panel under each number of a pair, in heights of a digit.
PANEL_IN_DIGITS = 2.5
CHILDRENS_PANEL_IN_DIGITS = 3.5
PANEL_MARGIN_IN_DIGITS = 0.5  # Around a number that is too long for those.

MOST_DISTANCES_IN_TABLE = 10  # With more, the result screen has no room for its table.

# The model participant
LARGEST_SNARC_DISTANCE = 9  # Beyond this, a hand's advantage grows no further.
SLOW_TAIL_MS = 80  # The mean of the exponential noise that skews the times.
FASTEST_MS = 220


def answer_choices(layout: Layout, settings: Settings, size: float, plan: Plan, block: Block) -> Choices[str]:
    """Make a block's two answers, L and R: buttons for smaller and larger, or the panels that a pair lies on."""
    if settings.against_reference:
        smaller = layout.text("smaller")
        larger = layout.text("larger")
        labels = (smaller, larger) if block.larger_hand == "R" else (larger, smaller)
        return layout.left_right(settings.keys, labels, settings.key_hints)

    # Every panel of the run has the size that its largest number needs, so that no panel gives its number away.
    usual_side = size * (CHILDRENS_PANEL_IN_DIGITS if layout.large else PANEL_IN_DIGITS)
    margin = size * PANEL_MARGIN_IN_DIGITS
    lines = _all_lines(plan, settings, layout.text, size)
    width = max(usual_side, *(line.width + margin for line in lines))
    height = max(usual_side, *(line.height + margin for line in lines))
    return layout.panels(width, settings.keys, height=height)


def numerals(
    comparison: Comparison, settings: Settings, text: Wording, size: float, choices: Choices[str]
) -> list[Element]:
    """Make the stimulus: one number in the middle, or a number on each of the two panels."""
    number = _line_of("number", comparison, settings, text, size)
    if settings.against_reference:
        return number.elements()
    reference = _line_of("reference", comparison, settings, text, size)
    left, right = choices.buttons
    return [*reference.elements(left.x, left.y), *number.elements(right.x, right.y)]


def _line_of(name: str, comparison: Comparison, settings: Settings, text: Wording, size: float) -> StimulusLine:
    """Return what is shown for the `number` or the `reference`: its digits, unless a conditions file says otherwise."""
    digits = text.numeral(getattr(comparison, name))
    part = comparison.listing.shown.get(name, digits)
    return StimulusLine([part], size, settings.picture_scale, settings.look.font)


def _all_lines(plan: Plan, settings: Settings, text: Wording, size: float) -> list[StimulusLine]:
    """List everything that the run shows for a number."""
    names = ("number",) if settings.against_reference else ("number", "reference")
    lines = []
    for comparison in plan.comparisons:
        lines += [_line_of(name, comparison, settings, text, size) for name in names]
    return lines


def example_picture(layout: Layout, settings: Settings) -> list[Element]:
    """Draw the pair on the instructions page, with a caption under the larger number."""
    panels = layout.panels(0.24, settings.keys, y=-0.07)
    left_panel = panels.buttons[0]
    pair = numerals(Comparison(number=2, reference=7), settings, layout.text, 0.09, panels)
    caption = Text(layout.text("example"), x=left_panel.x, y=-0.235, colour="accent", box=(0.5, 0.06))
    return [*panels.buttons, *pair, caption]


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return the fullest screen, which is checked to fit: the longest numbers, with their panels or buttons."""
    choices = answer_choices(layout, run.settings, size, plan, plan.blocks[0])
    lines = _all_lines(plan, run.settings, run.text, size)
    widest = max(lines, key=lambda line: line.width)
    highest = max(lines, key=lambda line: (line.height, line.width))
    if run.settings.against_reference:
        return [*choices.buttons, *widest.elements(), *highest.elements()]
    left, right = choices.buttons
    return [left, right, *widest.elements(left.x, left.y), *highest.elements(right.x, right.y)]


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    """Return the main figures: accuracy, mean time, and the time saved for each step that two numbers lie apart."""
    slope_ms = score["distance_slope_ms"]
    saved_ms = None if slope_ms is None else max(0, -slope_ms)
    return [*accuracy_and_time(text, score), (amount(text, saved_ms, " ms"), text("per_step"))]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    """Make the result screen: the main figures, and a table with a column for each distance."""
    text = run.text
    tiles = highlights(text, first_run(scored))
    by_distance = scored.details["distances"]
    if len(by_distance) > MOST_DISTANCES_IN_TABLE:
        return usual_card(text, tiles)

    distances = [text("distance")]
    accuracies = [text("accuracy")]
    times = [f"{text('mean_time')} (ms)"]
    for row in by_distance.itertuples():
        distances.append(text.numeral(row.distance))
        accuracies.append(percent(text, round(row.accuracy_pct)))
        times.append(amount(text, row.mean_rt_ms))
    return usual_card(text, tiles, [distances, accuracies, times])


@dataclass(frozen=True)
class Judge:
    """Answers as a model participant who slows as two numbers draw near, and whose right hand favours large ones."""

    base_ms: float
    ratio_slope_ms: float
    snarc_slope_ms: float
    error_rate: float
    noise: Random

    def __call__(self, comparison: Comparison) -> Reply:
        # The distance is among the candidates so that negative numbers give 0, and not an error.
        larger = max(comparison.number, comparison.reference, comparison.distance)
        nearness = math.log(larger / comparison.distance)
        rt_ms = self.base_ms + self.ratio_slope_ms * nearness + self._snarc_ms(comparison)
        rt_ms += self.noise.gauss(0, 40) + self.noise.expovariate(1 / SLOW_TAIL_MS) - SLOW_TAIL_MS

        is_wrong = self.noise.random() < self.error_rate * (0.3 + nearness)
        hand = OTHER_HAND[comparison.hand] if is_wrong else comparison.hand
        return Reply(hand, max(FASTEST_MS, rt_ms))

    def _snarc_ms(self, comparison: Comparison) -> float:
        """Return what the SNARC effect adds to the time. Each hand has half of it, with opposite signs."""
        difference = comparison.number - comparison.reference
        difference = max(-LARGEST_SNARC_DISTANCE, min(LARGEST_SNARC_DISTANCE, difference))
        right_hand_ms = self.snarc_slope_ms * difference / 2
        return right_hand_ms if comparison.hand == "R" else -right_hand_ms


def model(person: Person) -> Judge:
    """Draw a model participant. The abler are faster and more accurate, and everyone speeds up with experience."""
    traits = person.traits
    ability = person.ability
    practice_factor = 0.95 + 0.05 * 0.5**person.experience
    return Judge(
        base_ms=470 * math.exp(-0.07 * ability + traits.gauss(0, 0.08)) * practice_factor,
        ratio_slope_ms=65 * math.exp(-0.2 * ability + traits.gauss(0, 0.3)),
        snarc_slope_ms=traits.gauss(-7, 6),
        error_rate=min(0.15, 0.025 * math.exp(-0.3 * ability + traits.gauss(0, 0.4))),
        noise=person.noise,
    )
