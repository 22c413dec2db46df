"""Block span: its board, model participant and heaviest screen."""

from collections.abc import Sequence

from conditions.corsi.design import Plan
from conditions.corsi.settings import Settings
from conditions.span.row import Row
from experiments.booth.layout import Layout
from experiments.booth.screens import Box, Button, Element, ItemSequence, Option, Text
from experiments.support.span import Rememberer, make_rememberer
from experiments.task import Person, Run

BOARD_Y = 0.02
FRAME_WIDTH = 0.003


def block_buttons(settings: Settings, size: float, y: float = BOARD_Y) -> list[Button]:
    """Make a button for each block, on a board that is `size` high and centred on `y`."""
    # The settings give each block's lower left corner, in the board's units and from the board's lower left corner.
    board_width, board_height = settings.board
    side = settings.block_side
    scale = size / board_height
    return [
        Button(
            "",
            x=scale * (left + side / 2 - board_width / 2),
            y=scale * (bottom + side / 2 - board_height / 2) + y,
            width=scale * side,
            height=scale * side,
        )
        for left, bottom in settings.blocks
    ]


def board(settings: Settings, size: float, y: float = BOARD_Y) -> list[Element]:
    """Make the board with its frame and its blocks, `size` high and centred on `y`."""
    board_width, board_height = settings.board
    width = size * board_width / board_height
    frame = Box(x=0, y=y, width=width + 2 * FRAME_WIDTH, height=size + 2 * FRAME_WIDTH, colour="panel")
    surface = Box(x=0, y=y, width=width, height=size, colour="background")
    return [frame, surface, *block_buttons(settings, size, y)]


def tappable_blocks(layout: Layout, settings: Settings, size: float) -> ItemSequence[int]:
    """Make the way to answer: tap the blocks, and then Done.

    Only the latest block stays lit, since marks on the earlier ones would help to remember the rest.
    """
    buttons = block_buttons(settings, size)
    options = tuple(Option(number, (), button) for number, button in enumerate(buttons, start=1))
    undo, done = layout.editing(y=-0.41, undo_x=-0.145, done_x=0.145, hints=settings.key_hints)
    return ItemSequence(options, done=done, undo=undo, lengths=(0, 2 * len(options)), marks_last=True)


def recall_title(layout: Layout, direction: str) -> Text:
    """Write the reminder of the direction, above the board."""
    return Text(layout.text(f"{direction}_title"), y=0.425, size=0.028, box=(1.15, 0.08))


def model(person: Person) -> Rememberer:
    """Make a model participant, whose span is about six blocks."""
    return make_rememberer(person, typical_forward=6.0, typical_backward=5.6)


def heaviest(layout: Layout, size: float, run: Run[Settings, Row], plan: Plan) -> Sequence[Element]:
    """Return the recall screen."""
    buttons = tappable_blocks(layout, run.settings, size).buttons
    return (*board(run.settings, size), *buttons, recall_title(layout, "backward"))
