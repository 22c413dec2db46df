"""The model participant and the result screen that the two span tasks share."""

from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

from analysis.summary import Scored, first_run
from conditions.config.wording import Wording
from conditions.span.design import Series
from conditions.span.row import DIRECTIONS, Row
from experiments.booth.card import Card, Tile, amount, usual_card
from experiments.booth.model_input import Reply
from experiments.task import Person, Run


@dataclass(frozen=True)
class Rememberer:
    """Answers as a participant who gets half of the sequences right at their span, and more of the shorter ones."""

    spans: Mapping[str, float]  # By direction.
    noise: Random
    span_sd: float = 0.8  # How much the span varies from trial to trial.

    def __call__(self, series: Series) -> Reply:
        items = list(series.right_answer)
        span_on_this_trial = self.noise.gauss(self.spans[series.direction], self.span_sd)
        if len(items) > span_on_this_trial:
            items_remembered = self.noise.randrange(len(items))
            items = items[:items_remembered]
        return Reply(items, self.noise.uniform(600, 1400))


def make_rememberer(person: Person, typical_forward: float, typical_backward: float) -> Rememberer:
    """Make a model participant whose spans lie around the task's typical ones, and grow a little with practice."""
    practice_gain = 0.3 * (1 - 0.6**person.experience)
    advantage = 0.6 * person.ability + person.traits.gauss(0, 0.7) + practice_gain
    spans = {
        "forward": typical_forward + advantage,
        "backward": typical_backward + advantage + person.traits.gauss(0, 0.4),
    }
    return Rememberer(spans, person.noise)


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    """Give the longest right sequence of each direction."""
    return [
        (amount(text, score[f"{direction}_longest"]), text(f"longest_{direction}"))
        for direction in _directions_tested(score)
    ]


def results(run: Run[Any, Row], plan: object, scored: Scored) -> Card:
    """Make the result screen. Its table has a row for each direction."""
    text = run.text
    score = first_run(scored)
    trials_by_direction = scored.details["lengths"].groupby("direction", observed=True)["trials"].sum()
    table = [("", text("trials"), text("right_trials"), text("mean_span"))]
    for direction in _directions_tested(score):
        trials = str(trials_by_direction[direction])
        right_trials = amount(text, score[f"{direction}_correct"])
        mean_span = _span_as_text(text, score[f"{direction}_mean_span"])
        table.append((text(direction), trials, right_trials, mean_span))
    return usual_card(text, highlights(text, score), table)


def _directions_tested(score: Mapping[str, Any]) -> list[str]:
    return [direction for direction in DIRECTIONS if score[f"{direction}_correct"] is not None]


def _span_as_text(text: Wording, span: float | None) -> str:
    return text("no_value") if span is None else text.number(span, decimals=1)
