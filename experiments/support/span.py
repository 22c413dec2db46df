"""The span tasks' model participant and result card."""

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
    """A model that gets half of the sequences right at its span, and more of the shorter ones."""

    spans: Mapping[str, float]  # By direction.
    noise: Random
    wobble: float = 0.8  # The SD of its span from trial to trial.

    def __call__(self, series: Series) -> Reply:
        items = list(series.wanted)
        if len(items) > self.noise.gauss(self.spans[series.direction], self.wobble):
            del items[self.noise.randrange(len(items)) :]
        return Reply(items, self.noise.uniform(600, 1400))


def rememberer(person: Person, forward: float, backward: float) -> Rememberer:
    own = 0.6 * person.ability + person.traits.gauss(0, 0.7) + 0.3 * (1 - 0.6**person.experience)
    spans = {"forward": forward + own, "backward": backward + own + person.traits.gauss(0, 0.4)}
    return Rememberer(spans, person.noise)


def _directions(score: Mapping[str, Any]) -> list[str]:
    return [way for way in DIRECTIONS if score[f"{way}_correct"] is not None]


def _span(text: Wording, span: float | None) -> str:
    return text("no_value") if span is None else text.number(span, 1)


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    return [(amount(text, score[f"{way}_longest"]), text(f"longest_{way}")) for way in _directions(score)]


def results(run: Run[Any, Row], plan: object, scored: Scored) -> Card:
    text, score = run.text, first_run(scored)
    trials = scored.details["lengths"].groupby("direction", observed=True)["trials"].sum()
    rows = [
        (text(way), str(trials[way]), amount(text, score[f"{way}_correct"]), _span(text, score[f"{way}_mean_span"]))
        for way in _directions(score)
    ]
    header = ("", text("trials"), text("right_trials"), text("mean_span"))
    return usual_card(text, highlights(text, score), [header, *rows])
