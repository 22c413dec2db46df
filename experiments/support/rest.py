"""Rest: its cross, model participant, result screen and heaviest screen."""

from collections.abc import Mapping, Sequence
from typing import Any

from analysis.summary import Scored, first_run
from conditions.config.wording import Wording
from conditions.rest.design import Plan
from conditions.rest.row import EYES, Row
from conditions.rest.settings import Settings
from experiments.booth.card import Card, Tile, amount
from experiments.booth.layout import Layout
from experiments.booth.model_input import Reply, Responder
from experiments.booth.screens import Element, Text
from experiments.task import Person, Run


def fixation_cross(size: float) -> Text:
    """Make the cross to look at. The settings give its size, unlike that of the usual FIXATION."""
    return Text("+", size=size)


def model(person: Person) -> Responder:
    """Make a model participant, who presses nothing."""
    return lambda eyes: Reply(None, rt_ms=0)


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    """Give the seconds of rest with open eyes and with closed eyes."""
    return [(amount(text, score[f"eyes_{eyes}_s"]), text(f"seconds_{eyes}")) for eyes in EYES]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    """Make the result screen, which says how long the participant rested."""
    return Card(run.text("title"), run.text("about"), highlights(run.text, first_run(scored)))


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return the cross."""
    return [fixation_cross(size)]
