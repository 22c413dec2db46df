"""What the script of mental arithmetic needs: its pictures, its result screen and its model participant."""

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

BAR_WIDTH = 1.1
BAR_HEIGHT = 0.014
BAR_Y = 0.42

# The model participant
SLOWING_PER_TIER = 1.35
SLIPS = (1, 2, 10)  # How far a wrong answer is too high.


def problem_text(text: Wording, problem: Problem, size: float) -> Text:
    """Make the stimulus, such as `47 + 5 =`, with the sign that the participant's language uses."""
    sign = text(f"sign_{problem.operation}")
    return Text(f"{problem.operand1} {sign} {problem.operand2} =", y=0.1, size=size)


def time_bar(share_left: float) -> list[Element]:
    """Draw the bar of the time that is left in a round, on its track.

    A `TimeBar` shrinks to nothing over its prompt's limit, and here that limit is all the time that is left. So each
    problem's bar runs on from where the last one stopped.
    """
    width = BAR_WIDTH * share_left
    track = Box(x=0, y=BAR_Y, width=BAR_WIDTH, height=BAR_HEIGHT, colour="panel")
    bar = TimeBar(x=(width - BAR_WIDTH) / 2, y=BAR_Y, width=width, height=BAR_HEIGHT, colour="accent")
    return [track, bar]


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return the fullest screen, which is checked to fit: the widest problem, with the keypad and the time bar."""
    keypad = layout.keypad(plan.most_digits, buttons=run.settings.keypad)
    return [*keypad.buttons, *time_bar(1), problem_text(layout.text, plan.widest_problem, size)]


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    """Return the main figures: right answers a minute, problems answered, and accuracy."""
    return [
        (amount(text, score["correct_per_min"]), text("per_minute")),
        (amount(text, score["attempted"]), text("attempted")),
        (percent(text, score["accuracy_pct"]), text("accuracy")),
    ]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    """Make the result screen: the main figures, and a table of the operations."""
    text = run.text
    table = [("", text("attempted"), text("accuracy"))]
    for record in scored.details["operations"].to_dict("records"):
        row = plain_values(record)
        table.append((text(row["operation"]), amount(text, row["trials"]), percent(text, row["accuracy_pct"])))
    return usual_card(text, highlights(text, first_run(scored)), table)


@dataclass(frozen=True)
class Calculator:
    """Answers as a model participant who takes longer, and errs more, with each tier."""

    base_ms: float  # The usual time in the first tier.
    error_rate: float  # In the first tier.
    noise: Random

    def __call__(self, problem: Problem) -> Reply:
        tier = problem.tier or 1
        is_wrong = self.noise.random() < self.error_rate * tier
        typical_ms = self.base_ms * SLOWING_PER_TIER ** (tier - 1)
        rt_ms = typical_ms * self.noise.lognormvariate(0, 0.25)
        slip = self.noise.choice(SLIPS)
        answer = problem.answer + slip if is_wrong else problem.answer
        return Reply(answer, rt_ms)


def model(person: Person) -> Calculator:
    """Draw a model participant. The abler are faster and more accurate, and everyone speeds up with experience."""
    traits = person.traits
    ability = person.ability
    practice_factor = 0.9 + 0.1 * 0.7**person.experience
    return Calculator(
        base_ms=1100 * math.exp(-0.15 * ability + traits.gauss(0, 0.2)) * practice_factor,
        error_rate=0.03 * math.exp(-0.3 * ability + traits.gauss(0, 0.5)),
        noise=person.noise,
    )
