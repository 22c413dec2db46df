"""Mental arithmetic: its problem and clock, model participant, result card and heaviest screen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from analysis.summary import Scored, first_run, plain_values
from conditions.config.wording import Wording
from conditions.fluency.design import Plan, Problem
from conditions.fluency.row import Row
from conditions.fluency.settings import Settings
from experiments.booth.card import Card, Tile, amount, percent, usual_card
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Box, Element, Text, TimeBar
from experiments.task import Person, Run

DIGITS = 3
BAR_WIDTH, BAR_Y, BAR_HEIGHT = 1.1, 0.42, 0.014


def written(text: Wording, problem: Problem, size: float) -> Text:
    return Text(f"{problem.operand1} {text(f'sign_{problem.operation}')} {problem.operand2} =", y=0.1, size=size)


def clock(share_left: float) -> list[Element]:
    """Under a prompt that has all the time that is left, the bar runs on from where the last one stopped."""
    width = BAR_WIDTH * share_left
    track = Box(x=0, y=BAR_Y, width=BAR_WIDTH, height=BAR_HEIGHT, colour="panel")
    return [track, TimeBar(x=(width - BAR_WIDTH) / 2, y=BAR_Y, width=width, height=BAR_HEIGHT, colour="accent")]


@dataclass(frozen=True)
class Calculator:
    """A model that takes longer, and errs more, with each tier."""

    base_ms: float
    error_rate: float
    noise: Random

    def __call__(self, problem: Problem) -> Reply:
        is_wrong = self.noise.random() < self.error_rate * problem.tier
        rt_ms = self.base_ms * 1.35 ** (problem.tier - 1) * self.noise.lognormvariate(0, 0.25)
        slip = self.noise.choice((1, 2, 10))
        return Reply(problem.answer + slip if is_wrong else problem.answer, rt_ms)


def model(person: Person) -> Calculator:
    traits, ability = person.traits, person.ability
    return Calculator(
        base_ms=1100 * math.exp(-0.15 * ability + traits.gauss(0, 0.2)) * (0.9 + 0.1 * 0.7**person.experience),
        error_rate=0.03 * math.exp(-0.3 * ability + traits.gauss(0, 0.5)),
        noise=person.noise,
    )


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    return [
        (amount(text, score["correct_per_min"]), text("per_minute")),
        (amount(text, score["attempted"]), text("attempted")),
        (percent(text, score["accuracy_pct"]), text("accuracy")),
    ]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text = run.text
    rows = [
        (text(row["operation"]), amount(text, row["trials"]), percent(text, row["accuracy_pct"]))
        for row in map(plain_values, scored.details["operations"].to_dict("records"))
    ]
    return usual_card(text, highlights(text, first_run(scored)), [("", text("attempted"), text("accuracy")), *rows])


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    widest = written(layout.text, Problem("subtraction", 888, 88, 800, 5), size)
    return *layout.keypad(DIGITS).buttons, *clock(1), widest
