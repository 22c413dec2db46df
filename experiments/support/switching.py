"""Task switching: its grid and buttons, model participant, result card and heaviest screen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from analysis.summary import Scored, first_run
from conditions.config.wording import Wording
from conditions.errors import NumboothError
from conditions.switching.design import Pair, Plan
from conditions.switching.row import Row
from conditions.switching.settings import Settings
from experiments.booth.card import Card, Tile, accuracy_and_time, amount, breakdown_table, usual_card
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Box, Choices, Element, Text
from experiments.task import Person, Run

CELL = 4  # In heights of a character.
GRID_Y = 0.06
_CORNERS = {1: (-1, 1), 2: (1, 1), 3: (1, -1), 4: (-1, -1)}


def _centre(cell: int, size: float) -> tuple[float, float]:
    across, up = _CORNERS[cell]
    return across * CELL * size / 2, GRID_Y + up * CELL * size / 2


def grid(size: float) -> list[Element]:
    side = CELL * size - 0.008
    return [Box(*_centre(cell, size), side, side, "panel") for cell in _CORNERS]


def written(pair: Pair, size: float) -> Text:
    x, y = _centre(pair.cell, size)
    return Text(f"{pair.letter}{pair.digit}", x=x, y=y, size=size)


def error_mark(text: Wording) -> Text:
    return Text(text("wrong"), y=0.44, size=0.034, colour="wrong", bold=True)


def sides(layout: Layout, settings: Settings) -> Choices[str]:
    labels = layout.text("left_label"), layout.text("right_label")
    return layout.left_right(settings.keys, labels, settings.key_hints)


def rules(layout: Layout, settings: Settings, kind: str) -> str:
    """The keys for one block, in words."""
    left, right = (layout.key_name(option.keys[0]) for option in sides(layout, settings).options)
    if not settings.key_hints:
        left, right = layout.text("left_side"), layout.text("right_side")
    rows = ("digits", "letters") if kind == "mixed" else (kind,)
    return "\n".join(layout.text(f"{row}_rule", left=left, right=right) for row in rows)


@dataclass(frozen=True)
class Switcher:
    """A model that pays one cost for having two rules in mind, and another at each switch."""

    base_ms: float
    mixing_ms: float
    switch_ms: float
    error_rate: float
    noise: Random

    def __call__(self, pair: Pair) -> Reply:
        is_switch = pair.transition == "switch"
        costs_ms = {"repeat": self.mixing_ms, "switch": self.mixing_ms + self.switch_ms}.get(pair.transition, 0)
        is_wrong = self.noise.random() < self.error_rate * (1 + is_switch + (not pair.is_congruent))
        rt_ms = (self.base_ms + costs_ms) * self.noise.lognormvariate(-0.02, 0.2)
        return Reply("LR".replace(pair.side, "") if is_wrong else pair.side, rt_ms)


def model(person: Person) -> Switcher:
    traits, ability, practice = person.traits, person.ability, 0.8 + 0.2 * 0.7**person.experience
    return Switcher(
        base_ms=600 * math.exp(-0.05 * ability + traits.gauss(0, 0.1)),
        mixing_ms=170 * practice * math.exp(-0.1 * ability + traits.gauss(0, 0.4)),
        switch_ms=420 * practice * math.exp(-0.1 * ability + traits.gauss(0, 0.3)),
        error_rate=0.025 * math.exp(traits.gauss(0, 0.5)),
        noise=person.noise,
    )


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    return [*accuracy_and_time(text, score), (amount(text, score["switch_cost_ms"], " ms"), text("switch_cost"))]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text = run.text
    rows = [(text(row.transition), row) for row in scored.details["transitions"].itertuples()]
    return usual_card(text, highlights(text, first_run(scored)), breakdown_table(text, "", rows))


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    buttons = sides(layout, run.settings).buttons
    if GRID_Y - CELL * size < buttons[0].y + buttons[0].height / 2 or GRID_Y + CELL * size > 0.41:
        raise NumboothError("The grid would not fit above the buttons. Lower stimulus_height or stimulus_deg.")
    return *grid(size), *buttons, written(plan.blocks[0].test[0], size), error_mark(layout.text)
