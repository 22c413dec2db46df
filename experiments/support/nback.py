"""N-back: its pictures and buttons, model participant, result card and heaviest screen."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from analysis.summary import Scored, first_run
from conditions.config.wording import Wording
from conditions.errors import NumboothError
from conditions.nback.blocks import PLACES, Item
from conditions.nback.design import Plan, n_after, whole_blocks
from conditions.nback.row import Row
from conditions.nback.settings import Settings
from experiments.booth.card import Card, Tile, amount, usual_card
from experiments.booth.layout import FIXATION, Layout
from experiments.booth.model_input import Reply
from experiments.booth.responses.protocol import Side
from experiments.booth.screens import Box, Choices, Element, Text
from experiments.task import Person, Run

# Clockwise from the top left, in steps from the cross.
_STEPS = dict(zip(PLACES, ((-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0)), strict=True))
SPACING = 1.5  # In sides of the square.
ROWS_ON_THE_CARD = 6


def picture(item: Item, size: float) -> list[Element]:
    if item.channel == "position":
        across, up = _STEPS[item.name]
        return [Box(x=SPACING * size * across, y=SPACING * size * up, width=size, height=size, colour="accent")]
    return [Text(item.name, size=size)] if item.channel == "letter" else []


def channels(layout: Layout, settings: Settings) -> list[Choices[str]]:
    made = []
    for name in settings.channels:
        side: Side = "left" if name == "position" else "right"
        key = settings.position_key if name == "position" else settings.match_key
        option = layout.side(side, name, key=key, label=layout.text(name), hint=settings.key_hints)
        if option.button and not settings.dual:
            option = replace(option, button=replace(option.button, x=0))
        made.append(Choices((option,)))
    return made


def example(layout: Layout, n: int) -> list[Element]:
    """A row of letters whose last matches the one n before."""
    letters = [*"TKCHLQRSBDFG"[:n], "T"]
    pitch = min(0.14, 1.05 / len(letters))
    xs = [pitch * (at - n / 2) for at in range(len(letters))]
    shown = [
        Text(letter, x=x, y=-0.07, size=0.045, colour="accent" if letter == "T" else "muted")
        for letter, x in zip(letters, xs, strict=True)
    ]
    return [*shown, Text(layout.text("example"), x=min(xs[-1], 0.45), y=-0.15, colour="accent", box=(0.3, 0.06))]


def block_summary(text: Wording, rows: Sequence[Row]) -> str:
    return text(
        "last_round",
        hits=sum(row.target and row.pressed for row in rows),
        targets=sum(row.target for row in rows),
        false_alarms=sum(row.correct is False and row.pressed for row in rows),
    )


@dataclass(frozen=True)
class Detector:
    """A model that presses when a noisy sense of a match passes its criterion. That sense fades with n."""

    d_prime: float  # At n = 1.
    fading: float  # What is left of it after each further step.
    lure_pull: float  # How much like a target a lure seems, from 0 to 1.
    base_ms: float
    noise: Random

    def __call__(self, about: tuple[int, Sequence[Item]]) -> Reply:
        n, items = about
        d_prime, pressed = self.d_prime * self.fading ** (n - 1), []
        for item in items:
            sense = self.noise.gauss(d_prime * (item.is_target + self.lure_pull * item.is_lure), 1)
            if item.is_scored and sense > d_prime / 2 + 0.2:
                pressed.append(item.channel)
        return Reply(pressed, (self.base_ms + 60 * n) * self.noise.lognormvariate(0, 0.2))


def model(person: Person) -> Detector:
    traits, ability = person.traits, person.ability
    practice = 0.12 * (1 - 0.85**person.experience)
    return Detector(
        d_prime=4.2 + 0.3 * ability + traits.gauss(0, 0.4),
        fading=min(0.93, 0.72 + 0.04 * ability + traits.gauss(0, 0.04) + practice),
        lure_pull=0.3,
        base_ms=520 - 25 * ability + traits.gauss(0, 60),
        noise=person.noise,
    )


def _caught(text: Wording, score: Mapping[str, Any]) -> str:
    if score["hits"] is None:
        return text("no_value")
    return text("caught_value", hits=int(score["hits"]), targets=int(score["hits"] + score["misses"]))


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    return [
        (_caught(text, score), text("caught")),
        (amount(text, score["false_alarms"]), text("false_alarms")),
        (amount(text, score["mean_rt_ms"], " ms"), text("mean_time")),
    ]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    text, settings, score = run.text, run.settings, first_run(scored)
    by_n = scored.details["levels"].groupby("n")[["hits", "misses", "false_alarms"]].sum().tail(ROWS_ON_THE_CARD)
    rows = [(str(n), _caught(text, row), amount(text, row["false_alarms"])) for n, row in by_n.iterrows()]
    tiles = highlights(text, score)
    if settings.adaptive:
        tiles.append((amount(text, score["max_n"]), text("highest")))
    card = usual_card(text, tiles, [(text("steps_back"), text("caught"), text("false_alarms")), *rows])
    if settings.adaptive and settings.carry_over:
        next_n = n_after(whole_blocks(run.saved, settings)[-1], settings)
        return replace(card, notes=[text("next_n", n=next_n), *card.notes])
    return card


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    buttons = [button for one in channels(layout, run.settings) for button in one.buttons]
    if not run.settings.dual:
        return *buttons, Text("W", size=size)
    if (SPACING + 0.5) * size > -max(button.y + button.height / 2 for button in buttons):
        raise NumboothError("The squares would reach the buttons. Lower stimulus_height or stimulus_deg.")
    return *buttons, FIXATION, *picture(Item("position", PLACES[0], True, False, False), size)
