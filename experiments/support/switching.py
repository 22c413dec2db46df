"""What the script of task switching needs: its pictures, its result screen and its model participant."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from analysis.summary import Scored, first_run
from conditions.config.wording import Wording
from conditions.errors import NumboothError
from conditions.switching.design import OTHER_SIDE, Pair, Plan
from conditions.switching.row import Row
from conditions.switching.settings import Settings
from experiments.booth.card import Card, Tile, accuracy_and_time, amount, breakdown_table, usual_card
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Box, Choices, Element, Text
from experiments.task import Person, Run

CELL_IN_CHARACTERS = 4  # A cell's side, in heights of a character.
CELL_GAP = 0.008
CELL_DIRECTIONS = {1: (-1, 1), 2: (1, 1), 3: (1, -1), 4: (-1, -1)}  # Across and up, from the grid's middle.
GRID_Y = 0.06
HIGHEST_GRID_TOP = 0.41  # The error mark needs the room above.


def _centre_of_cell(cell: int, size: float) -> tuple[float, float]:
    across, up = CELL_DIRECTIONS[cell]
    half_a_cell = CELL_IN_CHARACTERS * size / 2
    return across * half_a_cell, GRID_Y + up * half_a_cell


def grid(size: float) -> list[Element]:
    """Draw the four empty cells, for characters of this height."""
    side = CELL_IN_CHARACTERS * size - CELL_GAP
    cells: list[Element] = []
    for cell in CELL_DIRECTIONS:
        x, y = _centre_of_cell(cell, size)
        cells.append(Box(x=x, y=y, width=side, height=side, colour="panel"))
    return cells


def pair_text(pair: Pair, size: float) -> Text:
    """Make the stimulus: the letter and the digit, in their cell."""
    x, y = _centre_of_cell(pair.cell, size)
    return Text(f"{pair.letter}{pair.digit}", x=x, y=y, size=size)


def error_mark(text: Wording) -> Text:
    """Make the word that appears above the grid after an error."""
    return Text(text("wrong"), y=0.44, size=0.034, colour="wrong", bold=True)


def answer_choices(layout: Layout, settings: Settings) -> Choices[str]:
    """Make the two answers, L and R. Each button names its meaning under both rules."""
    labels = (layout.text("left_label"), layout.text("right_label"))
    return layout.left_right(settings.keys, labels, settings.key_hints)


def how_to_answer(layout: Layout, settings: Settings, block_kind: str) -> str:
    """Word which key to press under each rule that a block has."""
    if settings.key_hints:
        left_option, right_option = answer_choices(layout, settings).options
        left = layout.key_name(left_option.keys[0])
        right = layout.key_name(right_option.keys[0])
    else:
        left = layout.text("left_side")
        right = layout.text("right_side")
    rules = ["digits", "letters"] if block_kind == "mixed" else [block_kind]
    return "\n".join(layout.text(f"{rule}_rule", left=left, right=right) for rule in rules)


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return the fullest screen, which is checked to fit. Refuse a grid that would cover the buttons or the mark."""
    buttons = answer_choices(layout, run.settings).buttons
    buttons_top = buttons[0].y + buttons[0].height / 2
    grid_bottom = GRID_Y - CELL_IN_CHARACTERS * size
    grid_top = GRID_Y + CELL_IN_CHARACTERS * size
    if grid_bottom < buttons_top or grid_top > HIGHEST_GRID_TOP:
        raise NumboothError("The grid would not fit above the buttons. Lower stimulus_height or stimulus_deg.")
    first_pair = plan.blocks[0].test[0]
    return [*grid(size), *buttons, pair_text(first_pair, size), error_mark(layout.text)]


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    """Return the main figures: accuracy, mean time and the switch cost."""
    switch_cost = amount(text, score["switch_cost_ms"], " ms")
    return [*accuracy_and_time(text, score), (switch_cost, text("switch_cost"))]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    """Make the result screen: the main figures, and a table of the transitions."""
    text = run.text
    rows = [(text(row.transition), row) for row in scored.details["transitions"].itertuples()]
    return usual_card(text, highlights(text, first_run(scored)), breakdown_table(text, "", rows))


@dataclass(frozen=True)
class Switcher:
    """Answers as a model participant who pays one cost for having two rules in mind, and another at each switch."""

    base_ms: float  # The mean time in a pure block.
    mixing_ms: float
    switch_ms: float
    error_rate: float  # On a congruent pair with no switch. A switch adds as much again, and so does incongruence.
    noise: Random

    def __call__(self, pair: Pair) -> Reply:
        cost_ms = 0.0
        error_factor = 1
        if pair.transition in ("repeat", "switch"):
            cost_ms += self.mixing_ms
        if pair.transition == "switch":
            cost_ms += self.switch_ms
            error_factor += 1
        if not pair.is_congruent:
            error_factor += 1

        is_wrong = self.noise.random() < self.error_rate * error_factor
        rt_ms = (self.base_ms + cost_ms) * self.noise.lognormvariate(-0.02, 0.2)  # This noise has a mean of 1.
        return Reply(OTHER_SIDE[pair.side] if is_wrong else pair.side, rt_ms)


def model(person: Person) -> Switcher:
    """Draw a model participant. The abler are faster and have smaller costs, and the costs shrink with experience."""
    traits = person.traits
    ability = person.ability
    practice_factor = 0.8 + 0.2 * 0.7**person.experience
    return Switcher(
        base_ms=600 * math.exp(-0.05 * ability + traits.gauss(0, 0.1)),
        mixing_ms=170 * practice_factor * math.exp(-0.1 * ability + traits.gauss(0, 0.4)),
        switch_ms=420 * practice_factor * math.exp(-0.1 * ability + traits.gauss(0, 0.3)),
        error_rate=0.025 * math.exp(traits.gauss(0, 0.5)),
        noise=person.noise,
    )
