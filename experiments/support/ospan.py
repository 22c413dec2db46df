"""Operation span: the model participant, result card and heaviest screen."""

import math
from dataclasses import dataclass
from random import Random

from analysis.ospan import SUM_CRITERION_PCT
from analysis.summary import Scored, first_run
from conditions.ospan.design import Plan, Set
from conditions.ospan.row import BLANK, Row
from conditions.ospan.settings import Settings
from conditions.ospan.sums import Sum
from experiments.booth.card import Card, amount, percent
from experiments.booth.model_input import Reply
from experiments.task import Person, Run


@dataclass(frozen=True)
class Solve:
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


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text, score = run.text, first_run(scored)
    return Card(
        title=text("results_title"),
        lead=text("results_body", chance=round(score["letters_total"] / len(run.settings.letters))),
        tiles=[
            (
                text("in_place_value", right=score["letters_in_place"], total=score["letters_total"]),
                text("in_place"),
            ),
            (amount(text, score["perfect_sets"]), text("perfect_sets")),
            (amount(text, score["longest_perfect_set"]), text("longest")),
            (percent(text, score["sum_accuracy_pct"]), text("sums_right")),
        ],
        warning=text("low_sums", criterion=SUM_CRITERION_PCT) if score["low_sum_accuracy"] else "",
        notes=[text("note_long" if run.settings.personal_deadline else "note_short")],
    )
