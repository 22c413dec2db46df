"""What the script of arithmetic verification needs: its pictures, its result screen and its model participant."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from analysis.arithmetic import FAR_OFF_BY, NEAR_OFF_BY, TYPICAL_SPEED_RATIO
from analysis.summary import Scored, first_run
from conditions.arithmetic.design import Plan
from conditions.arithmetic.problem import Problem, Row
from conditions.arithmetic.settings import Settings
from conditions.config.wording import Wording
from conditions.facts.operations import SMALL_MAX_SUM, SYMBOLS
from experiments.booth.card import Card, Rows, Tile, accuracy_and_time, amount, percent
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Box, Element, PictureFile, StimulusLine, Text
from experiments.task import Person, Run

EXAMPLE_X = 0.28  # How far from the middle each of the two examples stands.

# The model participant
REJECTING_MS = 60  # The extra time for any false equation.
SLOW_TAIL_MS = 200  # The mean of the exponential noise that skews the times.
FASTEST_MS = 250


def parts_of(problem: Problem, text: Wording) -> dict[str, str | PictureFile]:
    """Return what is shown for each part of a problem: digits and a sign, unless its conditions file says otherwise."""
    second = text.numeral(problem.operand2)
    usual_parts = {
        "operand1": text.numeral(problem.operand1),
        "operator": SYMBOLS[problem.operation],
        "operand2": f"({second})" if problem.operand2 < 0 else second,  # As in 5 − (−3).
        "shown": text.numeral(problem.shown),
    }
    return {**usual_parts, **problem.listing.shown}


def line_of(parts: Sequence[str | PictureFile], settings: Settings, size: float) -> StimulusLine:
    """Put some parts of a problem side by side."""
    return StimulusLine(parts, size, settings.picture_scale, settings.look.font)


def line_to_judge(problem: Problem, settings: Settings, text: Wording, size: float) -> StimulusLine:
    """Make the stimulus: the whole equation, or the proposed answer alone if the other parts came before it."""
    parts = parts_of(problem, text)
    if settings.sequential:
        return line_of([parts["shown"]], settings, size)
    return line_of([parts["operand1"], parts["operator"], parts["operand2"], "=", parts["shown"]], settings, size)


def example_picture(layout: Layout, settings: Settings) -> list[Element]:
    """Draw a true and a false equation, each with its answer, on the side of that answer's button."""
    true_button = layout.either(settings).buttons[0]
    true_x = math.copysign(EXAMPLE_X, true_button.x)
    return [
        *_example_panel("1 + 1 = 2", layout.text("true"), x=true_x, colour="right"),
        *_example_panel("1 + 1 = 5", layout.text("false"), x=-true_x, colour="wrong"),
    ]


def _example_panel(equation: str, answer: str, x: float, colour: str) -> list[Element]:
    return [
        Box(x=x, y=-0.11, width=0.5, height=0.3, colour="panel"),
        Text(equation, x=x, y=-0.06, size=0.055),
        Text(answer, x=x, y=-0.19, size=0.03, colour=colour, bold=True, box=(0.46, 0.07)),
    ]


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return the fullest screen, which is checked to fit: the widest stimulus, with progress bar and buttons."""
    settings = run.settings
    lines = []
    for problem in plan.practice + plan.test:
        lines.append(line_to_judge(problem, settings, run.text, size))
        if settings.sequential:
            lines += [line_of([part], settings, size) for part in parts_of(problem, run.text).values()]
    widest = max(lines, key=lambda line: line.width)
    highest = max(lines, key=lambda line: (line.height, line.width))
    return (*layout.progress_bar(0.5), *layout.either(settings).buttons, *widest.elements(), *highest.elements())


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    """Return the figures for the handout and the overview: accuracy, mean time and the size effect."""
    size_effect = amount(text, score["size_effect_ms"], " ms")
    return [*accuracy_and_time(text, score), (size_effect, text("large_extra"))]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    """Make the result screen: the headline, the main figures, a table of operations and a table of effects."""
    text = run.text
    score = first_run(scored)
    headline = score["headline"]
    return Card(
        title=text(headline) if headline else text("results_title"),
        lead=text(f"{headline}_body") if headline else text("no_headline_body"),
        tiles=[
            *accuracy_and_time(text, score),
            (amount(text, score["small_rt_ms"], " ms"), text("small_problems")),
            (amount(text, score["large_rt_ms"], " ms"), text("large_problems")),
            _speed_ratio_tile(text, score["speed_ratio"]),
        ],
        tables=[_operations_table(text, score), _effects_table(text, score)],
        notes=_notes(text, score),
    )


def _speed_ratio_tile(text: Wording, ratio: float | None) -> Tile:
    if not ratio:
        figure = text("no_value")
    elif round(ratio, 1) > 1:
        figure = text("ratio", ratio=text.number(ratio, 1))
    else:
        figure = text("ratio_not_slower", ratio=text.number(ratio, 1))
    return figure, text("ratio_label", typical=text.number(TYPICAL_SPEED_RATIO, 1))


def _operations_table(text: Wording, score: Mapping[str, Any]) -> Rows:
    table = [[text("operation"), text("accuracy"), text("mean_time"), text("band")]]
    for operation in SYMBOLS:
        accuracy_pct = score[f"{operation}_accuracy_pct"]
        if accuracy_pct is None:
            continue  # The run did not have this operation.
        mean_time = amount(text, score[f"{operation}_mean_rt_ms"], " ms")
        band = score.get(f"{operation}_band")  # Division has no band.
        table.append([text(operation), percent(text, accuracy_pct), mean_time, text(band or "no_value")])
    return table


def _effects_table(text: Wording, score: Mapping[str, Any]) -> Rows:
    return [
        [text("effect"), text("effect_size"), text("interval"), text("band")],
        _effect_row(text, score, "size_effect", score["size_band"]),
        _effect_row(text, score, "split_gradient", score["split_band"]),
    ]


def _effect_row(text: Wording, score: Mapping[str, Any], effect: str, band: str | None) -> list[str]:
    low_ms = score[f"{effect}_low_ms"]
    high_ms = score[f"{effect}_high_ms"]
    if low_ms is None:
        interval = text("no_value")
    else:
        interval = text("interval_value", low=text.number(low_ms), high=text.number(high_ms))
    return [text(effect), amount(text, score[f"{effect}_ms"], " ms"), interval, text(band or "no_value")]


def _notes(text: Wording, score: Mapping[str, Any]) -> list[str]:
    notes = []
    if score["split_band"]:
        notes.append(text(f"split_{score['split_band']}"))
    if score["timeouts"]:
        notes.append(text("timeouts", count=score["timeouts"]))
    if score["size_effect_spans_cutoff"] or score["split_gradient_spans_cutoff"]:
        notes.append(text("unsure"))
    notes.append(text("note"))
    return notes


@dataclass(frozen=True)
class Verifier:
    """Answers as a model participant who is slower on large problems and near misses, and errs more on large ones."""

    base_ms: float  # The mean time for a small, true problem.
    size_effect_ms: float
    split_gradient_ms: float
    error_rate: float  # Over small and large problems together.
    noise: Random

    def __call__(self, problem: Problem) -> Reply:
        is_large = problem.size_name(SMALL_MAX_SUM) == "large"
        typical_ms = self.base_ms
        if is_large:
            typical_ms += self.size_effect_ms
        if not problem.is_true_equation:
            # 1 for a near miss, falling to 0 for an answer that is far off.
            nearness = max(0, FAR_OFF_BY - abs(problem.off_by)) / (FAR_OFF_BY - NEAR_OFF_BY)
            typical_ms += REJECTING_MS + nearness * self.split_gradient_ms
        rt_ms = typical_ms + self.noise.gauss(0, 90) + self.noise.expovariate(1 / SLOW_TAIL_MS) - SLOW_TAIL_MS

        error_rate = self.error_rate * (1.4 if is_large else 0.6)
        says_true = problem.is_true_equation
        if self.noise.random() < error_rate:
            says_true = not says_true
        return Reply("T" if says_true else "F", max(FASTEST_MS, rt_ms))


def model(person: Person) -> Verifier:
    """Draw a model participant. The abler are faster and more accurate, and everyone speeds up with experience."""
    traits = person.traits
    ability = person.ability
    practice_factor = 0.93 + 0.07 * 0.5**person.experience
    return Verifier(
        base_ms=950 * math.exp(-0.1 * ability + traits.gauss(0, 0.1)) * practice_factor,
        size_effect_ms=165 * math.exp(-0.35 * ability + traits.gauss(0, 0.35)),
        split_gradient_ms=traits.gauss(110 + 25 * ability, 55),
        error_rate=min(0.35, 0.06 * math.exp(-0.45 * ability + traits.gauss(0, 0.4))),
        noise=person.noise,
    )
