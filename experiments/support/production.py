"""What the script of arithmetic production needs: its pictures, its result screen and its model participant."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from analysis.summary import Scored, first_run
from conditions.config.wording import Wording
from conditions.facts.operations import SMALL_MAX_SUM, SYMBOLS
from conditions.production.design import Plan
from conditions.production.problem import STRATEGIES, Problem, Row
from conditions.production.settings import Settings
from experiments.booth.card import Card, Tile, accuracy_and_time, amount, percent, usual_card
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Button, Choices, Element, Option, PictureFile, StimulusLine
from experiments.task import Person, Run

# The model participant
STRATEGY_MS = 900
STRATEGY_WEIGHTS = {"small": (90, 6, 3, 1), "large": (55, 12, 30, 3)}  # In the order of STRATEGIES.


def problem_line(problem: Problem, settings: Settings, text: Wording, size: float) -> StimulusLine:
    """Make the stimulus: digits and a sign, unless the problem's conditions file gives words or pictures."""
    second = text.numeral(problem.operand2)
    parts: dict[str, str | PictureFile] = {
        "operand1": text.numeral(problem.operand1),
        "operator": SYMBOLS[problem.operation],
        "operand2": f"({second})" if problem.operand2 < 0 else second,  # As in 5 − (−3).
    }
    parts.update(problem.listing.shown)
    return StimulusLine(list(parts.values()), size, settings.picture_scale, settings.look.font)


def strategy_choices(text: Wording) -> Choices[str]:
    """Make a button for each strategy, one under the other, with the keys 1 to 4."""
    options = []
    for number, strategy in enumerate(STRATEGIES, start=1):
        button = Button(text(strategy), x=0, y=0.28 - 0.13 * number, width=1.0, height=0.11, hint=str(number))
        options.append(Option(strategy, (str(number),), button))
    return Choices(tuple(options))


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return the fullest screen, which is checked to fit: the widest problem, with the progress bar and the keypad."""
    lines = [problem_line(problem, run.settings, run.text, size) for problem in plan.practice + plan.test]
    widest = max(lines, key=lambda line: line.width)
    highest = max(lines, key=lambda line: (line.height, line.width))
    keypad = layout.keypad(plan.most_digits, buttons=run.settings.keypad)
    return (*layout.progress_bar(0.5), *keypad.buttons, *widest.elements(), *highest.elements())


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    """Return the main figures: accuracy, mean time and the size effect."""
    return [*accuracy_and_time(text, score), (amount(text, score["size_effect_ms"], " ms"), text("large_extra"))]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    """Make the result screen: the main figures, and a table of the operations."""
    text = run.text
    score = first_run(scored)
    table = [("", text("accuracy"), text("mean_time"))]
    for operation in SYMBOLS:
        accuracy_pct = score[f"{operation}_accuracy_pct"]
        if accuracy_pct is not None:
            mean_time = amount(text, score[f"{operation}_mean_rt_ms"], " ms")
            table.append((text(operation), percent(text, accuracy_pct), mean_time))
    return usual_card(text, highlights(text, score), table)


@dataclass(frozen=True)
class StrategyQuestion:
    """Tells a model participant that it is asked how it solved a problem."""

    problem: Problem


@dataclass(frozen=True)
class Solver:
    """Answers as a model participant who is slower on large problems, errs more on them, and recalls fewer of them."""

    base_ms: float  # The usual time for a small problem.
    size_effect_ms: float
    error_rate: float  # Over small and large problems together.
    noise: Random

    def __call__(self, question: Problem | StrategyQuestion) -> Reply:
        if isinstance(question, StrategyQuestion):
            weights = STRATEGY_WEIGHTS[question.problem.size_name(SMALL_MAX_SUM)]
            return Reply(self.noise.choices(STRATEGIES, weights)[0], STRATEGY_MS)

        is_large = question.size_name(SMALL_MAX_SUM) == "large"
        typical_ms = self.base_ms + self.size_effect_ms if is_large else self.base_ms
        answer = question.result
        if self.noise.random() < self.error_rate * (1.6 if is_large else 0.4):
            answer += self.noise.choice((1, 2, abs(question.operand2)))
        return Reply(int(answer), typical_ms * self.noise.lognormvariate(0, 0.2))


def model(person: Person) -> Solver:
    """Draw a model participant. The abler are faster and more accurate, and everyone speeds up with experience."""
    traits = person.traits
    ability = person.ability
    practice_factor = 0.93 + 0.07 * 0.5**person.experience
    return Solver(
        base_ms=900 * math.exp(-0.1 * ability + traits.gauss(0, 0.12)) * practice_factor,
        size_effect_ms=280 * math.exp(-0.35 * ability + traits.gauss(0, 0.35)),
        error_rate=min(0.3, 0.05 * math.exp(-0.45 * ability + traits.gauss(0, 0.4))),
        noise=person.noise,
    )
