"""Block span: its board, model participant and heaviest screen."""

from collections.abc import Sequence

from conditions.corsi.design import Plan
from conditions.corsi.settings import Settings
from conditions.span.row import Row
from experiments.booth.layout import Layout
from experiments.booth.screens import Box, Button, Element, ItemSequence, Option, Text
from experiments.support.span import Rememberer, rememberer
from experiments.task import Person, Run

BOARD_Y = 0.02
EDGE = 0.003


def blocks(settings: Settings, size: float, y: float = BOARD_Y) -> list[Button]:
    unit, side = size / settings.board[1], settings.block_side
    return [
        Button(
            "",
            x=unit * (left + side / 2 - settings.board[0] / 2),
            y=unit * (bottom + side / 2 - settings.board[1] / 2) + y,
            width=unit * side,
            height=unit * side,
        )
        for left, bottom in settings.blocks
    ]


def board(settings: Settings, size: float, y: float = BOARD_Y) -> list[Element]:
    width = size * settings.board[0] / settings.board[1]
    frame = Box(0, y, width + 2 * EDGE, size + 2 * EDGE, "panel"), Box(0, y, width, size, "background")
    return [*frame, *blocks(settings, size, y)]


def taps(layout: Layout, settings: Settings, size: float) -> ItemSequence[int]:
    """Only the latest block is lit, since marks on the earlier ones would help to remember the rest."""
    options = tuple(Option(number, (), block) for number, block in enumerate(blocks(settings, size), 1))
    undo, done = layout.editing(-0.41, -0.145, 0.145, settings.key_hints)
    return ItemSequence(options, done=done, undo=undo, lengths=(0, 2 * len(options)), marks_last=True)


def recall_title(layout: Layout, direction: str) -> Text:
    return Text(layout.text(f"{direction}_title"), y=0.425, size=0.028, box=(1.15, 0.08))


def model(person: Person) -> Rememberer:
    return rememberer(person, forward=6.0, backward=5.6)


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    return *board(run.settings, size), *taps(layout, run.settings, size).buttons, recall_title(layout, "backward")
