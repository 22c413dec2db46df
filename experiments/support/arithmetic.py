"""Arithmetic verification: the model participant, result card and heaviest screen."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from analysis.arithmetic import TYPICAL_SPEED_RATIO
from analysis.summary import Scored, first_run
from conditions.arithmetic.design import Plan
from conditions.arithmetic.problem import SMALL_MAX_SUM, SYMBOLS, Problem, Row
from conditions.arithmetic.settings import Settings
from conditions.config.wording import Wording
from experiments.booth.card import Card, Tile, accuracy_and_time, amount, percent
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Box, Element, Text
from experiments.task import Person, Run

REJECTING_MS = 60


@dataclass(frozen=True)
class Verifier:
    """A model that is slower on large problems and on near misses."""

    base_ms: float
    size_effect_ms: float
    split_gradient_ms: float
    error_rate: float
    noise: Random

    def __call__(self, problem: Problem) -> Reply:
        large, distance = problem.is_large(SMALL_MAX_SUM), abs(problem.off_by)
        nearness = max(0, 5 - distance) / 4
        typical_ms = self.base_ms + (self.size_effect_ms if large else 0)
        if distance:
            typical_ms += REJECTING_MS + nearness * self.split_gradient_ms
        rt_ms = typical_ms + self.noise.gauss(0, 90) + self.noise.expovariate(1 / 200) - 200
        wrong = self.noise.random() < self.error_rate * (1.4 if large else 0.6)
        return Reply(["T" if (distance == 0) != wrong else "F"], max(250, rt_ms))


def model(person: Person) -> Verifier:
    traits, ability = person.traits, person.ability
    return Verifier(
        base_ms=950 * math.exp(-0.1 * ability + traits.gauss(0, 0.1)) * (0.93 + 0.07 * 0.5**person.experience),
        size_effect_ms=165 * math.exp(-0.35 * ability + traits.gauss(0, 0.35)),
        split_gradient_ms=traits.gauss(110 + 25 * ability, 55),
        error_rate=min(0.35, 0.06 * math.exp(-0.45 * ability + traits.gauss(0, 0.4))),
        noise=person.noise,
    )


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    return [*accuracy_and_time(text, score), (amount(text, score["size_effect_ms"], " ms"), text("large_extra"))]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text, score = run.text, first_run(scored)

    def ms(name: str) -> str:
        return amount(text, score[name], " ms")

    def band(name: str) -> str:
        return text(score.get(name) or "no_value")

    def interval(effect: str) -> str:
        low, high = score[f"{effect}_low_ms"], score[f"{effect}_high_ms"]
        return text("no_value") if low is None else text("interval_value", low=text.number(low), high=text.number(high))

    ratio = score["speed_ratio"]
    slower = text("no_value")
    if ratio:
        slower = text("ratio" if round(ratio, 1) > 1 else "ratio_not_slower", ratio=text.number(ratio, 1))
    operations = [
        [
            text(name),
            percent(text, score[f"{name}_accuracy_pct"]),
            ms(f"{name}_mean_rt_ms"),
            band(f"{name}_band"),
        ]
        for name in SYMBOLS
        if score[f"{name}_accuracy_pct"] is not None
    ]
    effects = [
        [text(effect), ms(f"{effect}_ms"), interval(effect), band(its_band)]
        for effect, its_band in (("size_effect", "size_band"), ("split_gradient", "split_band"))
    ]
    unsure = score["size_effect_spans_cutoff"] or score["split_gradient_spans_cutoff"]
    return Card(
        title=text(score["headline"] or "results_title"),
        lead=text(f"{score['headline'] or 'no_headline'}_body"),
        tiles=[
            *accuracy_and_time(text, score),
            (ms("small_rt_ms"), text("small_problems")),
            (ms("large_rt_ms"), text("large_problems")),
            (slower, text("ratio_label", typical=text.number(TYPICAL_SPEED_RATIO, 1))),
        ],
        tables=[
            [[text(name) for name in ("operation", "accuracy", "mean_time", "band")], *operations],
            [[text(name) for name in ("effect", "effect_size", "interval", "band")], *effects],
        ],
        notes=[
            text(f"split_{score['split_band']}") if score["split_band"] else "",
            text("timeouts", count=score["timeouts"]) if score["timeouts"] else "",
            text("unsure") if unsure else "",
            text("note"),
        ],
    )


def to_judge(problem: Problem, settings: Settings, size: float) -> Text:
    return Text(problem.parts[-1] if settings.sequential else problem.equation, size=size)


def example(layout: Layout, settings: Settings) -> list[Element]:
    """A true and a false equation, each with its answer, on the side of that answer's button."""
    text, true_x = layout.text, math.copysign(0.28, layout.either(settings).buttons[0].x)
    elements: list[Element] = []
    for x, equation, name, colour in ((true_x, "1 + 1 = 2", "true", "right"), (-true_x, "1 + 1 = 5", "false", "wrong")):
        elements += [
            Box(x=x, y=-0.11, width=0.5, height=0.3, colour="panel"),
            Text(equation, x=x, y=-0.06, size=0.055),
            Text(text(name), x=x, y=-0.19, size=0.03, colour=colour, bold=True, box=(0.46, 0.07)),
        ]
    return elements


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    longest = max((*plan.practice, *plan.test), key=lambda problem: len(problem.equation))
    return (
        *layout.progress_bar(0.5),
        *layout.either(run.settings).buttons,
        to_judge(longest, run.settings, size),
    )
