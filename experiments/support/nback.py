"""N-back: the parts of its screens, its model participant and its result screen."""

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
from experiments.booth.screens import Box, Button, Choices, Element, Text
from experiments.task import Person, Run

# The column and row of each of PLACES, counted from the cross.
_CELLS = ((-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0))
CELL_SPACING = 1.5  # In sides of the square.
EXAMPLE_LETTERS = "TKCHLQRSBDFG"  # Enough for the highest n.
MAX_TABLE_ROWS = 6  # The result screen shows only the highest values of n.


def square(place: str, size: float) -> Box:
    """Make the square of the dual task, in one of PLACES."""
    column, row = _CELLS[PLACES.index(place)]
    return Box(x=CELL_SPACING * size * column, y=CELL_SPACING * size * row, width=size, height=size, colour="accent")


def channel_choices(layout: Layout, settings: Settings) -> list[Choices[str]]:
    """Make the key and button of each channel. Their value is the channel's name."""
    choices = []
    for channel in settings.channels:
        label = layout.text(channel)
        if channel == "position":
            option = layout.side("left", channel, key=settings.position_key, label=label, hint=settings.key_hints)
        else:
            option = layout.side("right", channel, key=settings.match_key, label=label, hint=settings.key_hints)
        if option.button and not settings.dual:  # A single button goes in the middle.
            option = replace(option, button=replace(option.button, x=0))
        choices.append(Choices((option,)))
    return choices


def example_of_a_match(layout: Layout, n: int) -> list[Element]:
    """Lay out a row of letters whose last matches the one n before it, with a note under the last."""
    matching_letter = EXAMPLE_LETTERS[0]
    letters = EXAMPLE_LETTERS[:n] + matching_letter
    spacing = min(0.14, 1.05 / len(letters))
    xs = [spacing * (index - n / 2) for index in range(len(letters))]
    elements: list[Element] = []
    for letter, x in zip(letters, xs, strict=True):
        colour = "accent" if letter == matching_letter else "muted"
        elements.append(Text(letter, x=x, y=-0.07, size=0.045, colour=colour))
    elements.append(Text(layout.text("example"), x=min(xs[-1], 0.45), y=-0.15, colour="accent", box=(0.3, 0.06)))
    return elements


def block_summary(text: Wording, rows: Sequence[Row]) -> str:
    """Say how many of a block's targets were caught, and how many presses were false alarms."""
    return text(
        "last_round",
        hits=sum(row.target and row.pressed for row in rows),
        targets=sum(row.target for row in rows),
        false_alarms=sum(row.correct is False and row.pressed for row in rows),
    )


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return the buttons with a wide letter, or with a square. Refuse squares that would reach the buttons."""
    buttons: list[Button] = []
    for choices in channel_choices(layout, run.settings):
        buttons += choices.buttons
    if not run.settings.dual:
        return (*buttons, Text("W", size=size))
    squares_bottom = -(CELL_SPACING + 0.5) * size
    buttons_top = max(button.y + button.height / 2 for button in buttons)
    if squares_bottom < buttons_top:
        raise NumboothError("The squares would reach the buttons. Lower stimulus_height or stimulus_deg.")
    return (*buttons, FIXATION, square(PLACES[0], size))


@dataclass(frozen=True)
class Detector:
    """Answers as a participant who presses when a noisy sense of a match passes a criterion. It fades with n."""

    d_prime: float  # At n = 1.
    fading: float  # The share of d′ that is left after each further step back.
    lure_pull: float  # How much like a target a lure seems, from 0 to 1.
    base_ms: float
    noise: Random

    def __call__(self, about: tuple[int, Sequence[Item]]) -> Reply:
        n, items = about
        d_prime = self.d_prime * self.fading ** (n - 1)
        criterion = d_prime / 2 + 0.2  # A little reluctant to press.
        channels_pressed = []
        for item in items:
            sense_of_match = self.noise.gauss(d_prime * self._likeness_to_target(item), 1)
            if item.is_scored and sense_of_match > criterion:
                channels_pressed.append(item.channel)
        typical_ms = self.base_ms + 60 * n
        return Reply(channels_pressed, typical_ms * self.noise.lognormvariate(0, 0.2))

    def _likeness_to_target(self, item: Item) -> float:
        if item.is_target:
            return 1
        return self.lure_pull if item.is_lure else 0


def model(person: Person) -> Detector:
    """Make a model participant, who can go further back with practice."""
    traits = person.traits
    ability = person.ability
    practice_gain = 0.12 * (1 - 0.85**person.experience)
    return Detector(
        d_prime=4.2 + 0.3 * ability + traits.gauss(0, 0.4),
        fading=min(0.93, 0.72 + 0.04 * ability + traits.gauss(0, 0.04) + practice_gain),
        lure_pull=0.3,
        base_ms=520 - 25 * ability + traits.gauss(0, 60),
        noise=person.noise,
    )


def highlights(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    """Give the targets that were caught, the false alarms, and the mean time of the hits."""
    return [
        (_hits_out_of_targets(text, score), text("caught")),
        (amount(text, score["false_alarms"]), text("false_alarms")),
        (amount(text, score["mean_rt_ms"], " ms"), text("mean_time")),
    ]


def results(run: Run[Settings, Row], plan: Plan, scored: Scored) -> Card:
    """Make the result screen. Its table has a row for each n, with the channels added together."""
    text = run.text
    settings = run.settings
    score = first_run(scored)
    tiles = highlights(text, score)
    if settings.adaptive:
        tiles.append((amount(text, score["max_n"]), text("highest")))

    counts_by_n = scored.details["levels"].groupby("n")[["hits", "misses", "false_alarms"]].sum()
    table = [(text("steps_back"), text("caught"), text("false_alarms"))]
    for n, counts in counts_by_n.tail(MAX_TABLE_ROWS).iterrows():
        table.append((str(n), _hits_out_of_targets(text, counts), amount(text, counts["false_alarms"])))

    card = usual_card(text, tiles, table)
    if settings.adaptive and settings.carry_over:
        last_block = whole_blocks(run.saved, settings)[-1]
        next_run_note = text("next_n", n=n_after(last_block, settings))
        return replace(card, notes=[next_run_note, *card.notes])
    return card


def _hits_out_of_targets(text: Wording, score: Mapping[str, Any]) -> str:
    if score["hits"] is None:
        return text("no_value")
    return text("caught_value", hits=int(score["hits"]), targets=int(score["hits"] + score["misses"]))
