"""Digit span: its keypad, model participant and heaviest screen."""

from collections.abc import Sequence
from dataclasses import replace

from conditions.digitspan.design import Plan
from conditions.digitspan.settings import Settings
from conditions.span.row import Row
from experiments.booth.layout import Layout
from experiments.booth.screens import Element, ItemSequence, Text
from experiments.support.span import Rememberer, make_rememberer
from experiments.task import Person, Run

SPARE_ENTRIES = 5  # There is room for so many digits beyond the longest sequence, so that nothing gives a length away.


def keypad(layout: Layout, settings: Settings) -> ItemSequence[int]:
    """Make the way to answer: the digits 1 to 9, with Undo and Done. What is entered shows above the keypad."""
    digits = layout.keypad(1, int, buttons=settings.keypad).all
    undo, done = layout.keypad_editing(buttons=settings.keypad, hints=settings.key_hints)
    echo = Text(" ", y=0, size=0.06, colour="accent", box=(1.15, 0.14))
    lengths = (0, settings.longest + SPARE_ENTRIES)
    return ItemSequence(digits, done=done, undo=undo, lengths=lengths, echo=echo)


def recall_title(layout: Layout, direction: str) -> Text:
    """Write the reminder of the direction, above the keypad."""
    return Text(layout.text(f"{direction}_title"), y=0.25, size=0.03, box=(1.15, 0.1))


def model(person: Person) -> Rememberer:
    """Make a model participant, whose span is about a digit shorter backward than forward."""
    return make_rememberer(person, typical_forward=6.6, typical_backward=5.3)


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return the recall screen with as many digits entered as it takes, together with a presented digit."""
    empty_keypad = keypad(layout, run.settings)
    _, most_entries = empty_keypad.lengths
    full_keypad = replace(empty_keypad, entries=(empty_keypad.options[-1],) * most_entries)
    return (*full_keypad.view(), recall_title(layout, "backward"), Text("8", size=size))
