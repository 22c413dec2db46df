"""Digit span: its keypad, model participant and heaviest screen."""

from collections.abc import Sequence
from dataclasses import replace

from conditions.digitspan.design import Plan
from conditions.digitspan.settings import Settings
from conditions.span.row import Row
from experiments.booth.layout import PAD_HEIGHT, PAD_TOP, Layout
from experiments.booth.screens import Element, ItemSequence, Text
from experiments.support.span import Rememberer, rememberer
from experiments.task import Person, Run

ROOM_TO_SPARE = 5  # Entries beyond the longest sequence, so that nothing gives a length away.


def keypad(layout: Layout, settings: Settings) -> ItemSequence[int]:
    undo, done = layout.editing(PAD_TOP - PAD_HEIGHT / 2, -0.33, 0.33, settings.key_hints)
    echo = Text(" ", y=0, size=0.06, colour="accent", box=(1.15, 0.14))
    lengths = (0, settings.longest + ROOM_TO_SPARE)
    return ItemSequence(layout.keypad(1, int).all, done=done, undo=undo, lengths=lengths, echo=echo)


def recall_title(layout: Layout, direction: str) -> Text:
    return Text(layout.text(f"{direction}_title"), y=0.25, size=0.03, box=(1.15, 0.1))


def model(person: Person) -> Rememberer:
    return rememberer(person, forward=6.6, backward=5.3)


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    pad = keypad(layout, run.settings)
    full = replace(pad, entries=pad.options[-1:] * pad.lengths[1])
    return *full.view(), recall_title(layout, "backward"), Text("8", size=size)
