"""Operation span: the model participant, the result card, and how its screens are laid out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from analysis.ospan import SUM_CRITERION_PCT, in_place
from analysis.summary import Scored, first_run
from conditions.config.wording import Wording
from conditions.listing import Listable
from conditions.ospan.design import Plan, Set
from conditions.ospan.row import BLANK, Row
from conditions.ospan.settings import Settings
from conditions.ospan.sums import Sum
from experiments.booth.card import Card, Tile, amount, percent
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply
from experiments.booth.screens import Button, Element, ItemSequence, Option, Text, TimeBar
from experiments.task import Person, Run

TIME_BAR = TimeBar(x=0, y=-0.2, width=0.74, height=0.012, colour="accent")


@dataclass(frozen=True)
class Solve(Listable):
    """The screen on which a sum is worked out."""

    sum: Sum
    and_judge: bool = False


@dataclass(frozen=True)
class Rememberer:
    """A model with a limited capacity, which favours the first and last letters."""

    capacity: float
    solve_ms: float
    error_rate: float
    noise: Random

    def __call__(self, about: Solve | Sum | Set) -> Reply:
        if isinstance(about, Set):
            return Reply(self._recall(about.letters), self.noise.uniform(700, 1500))
        if isinstance(about, Sum):
            return Reply([self._judge(about)], self.noise.uniform(600, 1100))
        rt_ms = self.solve_ms * self.noise.lognormvariate(0, 0.3)
        return Reply([self._judge(about.sum) if about.and_judge else "continue"], rt_ms)

    def _judge(self, one: Sum) -> str:
        return "T" if one.is_true != (self.noise.random() < self.error_rate) else "F"

    def _recall(self, letters: str) -> list[str]:
        strength = 0.9 * (self.capacity - len(letters)) + self.noise.gauss(0.8, 0.7)
        edges = {len(letters) - 1: 0.6, 1: 0.5, 0: 1.2}
        kept = [self.noise.random() < 1 / (1 + math.exp(-strength - edges.get(at, 0))) for at in range(len(letters))]
        # Half-remembered letters turn up in the wrong places.
        strays = [
            letter if self.noise.random() < 0.5 else BLANK
            for letter, held in zip(letters, kept, strict=True)
            if not held
        ]
        strays = strays[1:] + strays[:1] if len(strays) > 1 else [BLANK]
        return [letter if held else strays.pop(0) for letter, held in zip(letters, kept, strict=True)]


def model(person: Person) -> Rememberer:
    traits, ability = person.traits, person.ability
    return Rememberer(
        capacity=5.6 + 0.8 * ability + traits.gauss(0, 0.9) + 0.3 * (1 - 0.5**person.experience),
        solve_ms=2500 * math.exp(-0.1 * ability + traits.gauss(0, 0.15)),
        error_rate=min(0.35, 0.05 * math.exp(-0.3 * ability + traits.gauss(0, 0.5))),
        noise=person.noise,
    )


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    placed = text("in_place_value", right=score["letters_in_place"], total=score["letters_total"])
    return [(placed, text("in_place")), (percent(text, score["sum_accuracy_pct"]), text("sums_right"))]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text, score = run.text, first_run(scored)
    placed, sums = highlights(text, score)
    chance = round(score["letters_total"] / len(run.settings.letters))
    # Neglecting the sums can only have flattered a good score.
    warning = "low_sums" if 2 * score["letters_in_place"] > score["letters_total"] else "low_sums_and_letters"
    return Card(
        title=text("results_title"),
        lead=text("results_body", chance=chance),
        tiles=[
            placed,
            (amount(text, score["perfect_sets"]), text("perfect_sets")),
            (amount(text, score["longest_perfect_set"]), text("longest")),
            sums,
        ],
        warning=text(warning, criterion=SUM_CRITERION_PCT) if score["low_sum_accuracy"] else "",
        notes=[text("note_long" if run.settings.personal_deadline else "note_short")],
    )


def sum_lines(one: Sum, settings: Settings, size: float) -> list[Text]:
    lines = [f"{one.problem} = ?", str(one.shown)] if settings.two_screens else [f"{one.problem} = {one.shown}"]
    return [Text(line, size=size) for line in lines]


def recall_title(layout: Layout) -> Text:
    return Text(layout.text("recall_title"), y=0.4, size=0.028, box=(1.15, 0.08))


def recall_grid(layout: Layout, settings: Settings) -> ItemSequence[str]:
    """There is room for every letter, so that nothing gives the set's length away."""
    across, options = max(4, math.ceil(len(settings.letters) / 3)), []
    for at, letter in enumerate(settings.letters):
        row, column = divmod(at, across)
        button = Button(letter, x=(column - (across - 1) / 2) * 0.16, y=0.1 - row * 0.135, width=0.14, height=0.115)
        options.append(Option(letter, (letter.lower(),), button, once=True))
    hint = layout.key_name("space") if settings.key_hints else ""
    blank = Button(layout.text("blank"), x=-0.29, y=-0.37, width=0.26, height=0.1, hint=hint)
    options.append(Option(BLANK, ("space", "minus"), blank))
    undo, done = layout.editing(-0.37, 0, 0.29, settings.key_hints)
    echo = Text("  ", y=0.26, size=0.045, colour="accent", box=(1.15, 0.1))
    lengths = (0, len(settings.letters))
    return ItemSequence(tuple(options), done=done, undo=undo, lengths=lengths, echo=echo, separator="")


def everything_in(items: Set, layout: Layout, settings: Settings, size: float) -> list[Element]:
    """What a set shows, to be built before it begins."""
    letters = [Text(letter, size=size) for letter in items.letters]
    sums = [line for one in items.sums for line in sum_lines(one, settings, size)]
    return [recall_title(layout), *recall_grid(layout, settings).buttons, *letters, *sums]


def set_feedback(run: Run[Settings, Row], recall: Row) -> list[Text]:
    placed = in_place(recall.presented or "", recall.recalled or "")
    letters = run.text("feedback_letters", right=sum(placed), total=len(placed))
    lines = [Text(letters, y=0.05, size=0.034, box=(1.15, 0.1))]
    if sums := [row for row in run.saved if row.kind == "sum" and row.stage == recall.stage]:
        wrong = [row for row in sums if not row.correct]
        errors = sum(row.set == recall.set for row in wrong)
        so_far = run.text("feedback_sums", errors=errors, percent=100 * (len(sums) - len(wrong)) // len(sums))
        lines.append(Text(so_far, y=-0.07, colour="muted", box=(1.15, 0.1)))
    return lines


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    lines = (line for one in plan.sets for each in one.sums for line in sum_lines(each, run.settings, size))
    return *recall_grid(layout, run.settings).buttons, TIME_BAR, max(lines, key=lambda line: len(line.text))
