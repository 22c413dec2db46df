"""The result screen's content and its layout. Lengths are shares of the window's height."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from conditions.config.wording import Wording
from experiments.booth.drawing.elements import Box, Element, Text

CARD_WIDTH = 1.16
TILE_GAP = 0.015
ROW_HEIGHT = 0.039
TABLE_GAP = 0.018
WARNING_HEIGHT = 0.13
ROOM_FOR_TABLES = 0.31  # A card whose tables and warning need less than this is moved down, towards the middle.

Tile = tuple[str, str]
"""One large figure on a result screen, as a pair of texts: the figure, and what it is.

Example:
    (percent(run.text, score["accuracy_pct"]), run.text("accuracy"))
"""
Rows = Sequence[Sequence[str]]  # A table's rows, of which the first is the header.


@dataclass(frozen=True)
class Card:
    """What a result screen shows, from top to bottom. A task's `results` returns one.

    Attributes:
        title: The heading.
        lead: A sentence or two under the heading.
        tiles: The large figures, side by side. Each is a `Tile`: the figure as text, and what it is.
        tables: Each is a list of rows of text, and its first row is the header. By default there are none.
        notes: Sentences in small print, which are run together as one paragraph. By default there are none.
        warning: A sentence in the colour `caution`, above the notes. By default there is none.

    Example:
        tiles = [(percent(text, score["accuracy_pct"]), text("accuracy"))]
        Card(text("results_title"), text("results_body"), tiles)
    """

    title: str
    lead: str
    tiles: Sequence[Tile]
    tables: Sequence[Rows] = ()
    notes: Sequence[str] = ()
    warning: str = ""


def amount(text: Wording, value: float | None, unit: str = "") -> str:
    """Write a value as a whole number with its unit, or as a dash if there is no value.

    Args:
        text: The run's wording, `run.text`.
        value: The number, or None or NaN.
        unit: What follows the number, with any space before it. By default nothing follows.

    Example:
        amount(run.text, 612.4, " ms")  # "612 ms"
    """
    if value is None or math.isnan(value):
        return text("no_value")
    return text.number(value) + unit


def percent(text: Wording, value: float | None) -> str:
    """Write a percentage, or a dash if there is no value.

    It keeps one decimal unless that is 0, so that 84.6 never reads as a cut-off of 85.

    Args:
        text: The run's wording, `run.text`, which gives the decimal mark.
        value: The percentage, from 0 to 100, or None.

    Example:
        percent(run.text, 84.62)  # "84.6%"
    """
    if value is None:
        return text("no_value")
    is_whole = round(value, 1) % 1 == 0
    return text.number(value, decimals=0 if is_whole else 1) + "%"


def accuracy_and_time(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    """Return tiles for a run's accuracy and mean time, as far as its scores include them."""
    tiles = []
    if "accuracy_pct" in score:
        tiles.append((percent(text, score["accuracy_pct"]), text("accuracy")))
    if "mean_rt_ms" in score:
        tiles.append((amount(text, score["mean_rt_ms"], " ms"), text("mean_time")))
    return tiles


def usual_card(text: Wording, tiles: Sequence[Tile], table: Rows = ()) -> Card:
    """Return a card whose lead is the task's string `meaning`, and whose note is its string `note`."""
    tables = [table] if table else []
    return Card(text("results_title"), text("meaning"), tiles, tables, notes=[text("note")])


def breakdown_table(text: Wording, heading: str, rows: Iterable[tuple[str, Any]]) -> Rows:
    """Return a table of accuracy and mean time by condition. `rows` pairs each name with its row of a breakdown."""
    cells = [(name, percent(text, row.accuracy_pct), amount(text, row.mean_rt_ms, " ms")) for name, row in rows]
    header = (heading, text("accuracy"), text("mean_time"))
    return [header, *cells]


def lay_out_card(card: Card, footer: str) -> list[Element]:
    """Return the elements of a result screen."""
    height_needed = sum(_height_of_table(table) for table in card.tables)
    if card.warning:
        height_needed += WARNING_HEIGHT
    spare_height = max(0.0, ROOM_FOR_TABLES - height_needed)
    title_y = 0.435 - spare_height / 2
    elements: list[Element] = [
        Text(card.title, y=title_y, size=0.034, bold=True, box=(CARD_WIDTH, 0.07)),
        Text(card.lead, y=title_y - 0.076, size=0.018, box=(CARD_WIDTH, 0.075)),
        *_lay_out_tiles(card.tiles, title_y),
    ]

    top = title_y - 0.272  # Of whatever comes next.
    for table in card.tables:
        elements += _lay_out_table(table, top)
        top -= _height_of_table(table)
    if card.warning:
        elements.append(Text(card.warning, y=top - 0.06, size=0.018, colour="caution", box=(CARD_WIDTH, 0.12)))
        top -= WARNING_HEIGHT

    notes = " ".join(note for note in card.notes if note)
    height_above_footer = top + 0.315
    notes_height = min(0.14, height_above_footer)
    elements.append(Text(notes, y=top - notes_height / 2, size=0.016, box=(CARD_WIDTH, notes_height)))
    elements.append(Text(footer, y=-0.338, size=0.014, colour="muted", box=(CARD_WIDTH, 0.044)))
    return elements


def side_by_side(title: str, cards: Sequence[Card], note: str) -> list[Element]:
    """Return a screen that has up to four cards as columns, each with its title, lead and first three tiles."""
    spacing = min(0.4, (CARD_WIDTH + 0.055) / len(cards))
    text_width = spacing - 0.04
    elements: list[Element] = [Text(title, y=0.43, size=0.034, bold=True, box=(CARD_WIDTH, 0.07))]
    for column, card in enumerate(cards):
        x = _x_in_centred_row(column, len(cards), spacing)
        elements += [
            Box(x=x, y=0.05, width=spacing - TILE_GAP, height=0.63, colour="panel"),
            Text(card.title, x=x, y=0.315, size=0.018, bold=True, box=(text_width, 0.075)),
            Text(card.lead, x=x, y=0.22, size=0.013, colour="muted", box=(text_width, 0.11)),
        ]
        for row, (figure, label) in enumerate(card.tiles[:3]):
            y = 0.11 - 0.127 * row
            elements += [
                Text(figure, x=x, y=y, size=0.026, colour="accent", bold=True, box=(text_width, 0.05)),
                Text(label, x=x, y=y - 0.052, size=0.013, box=(text_width, 0.052)),
            ]
    elements.append(Text(note, y=-0.315, size=0.016, box=(CARD_WIDTH, 0.08)))
    return elements


def _x_in_centred_row(index: int, count: int, spacing: float) -> float:
    middle_index = (count - 1) / 2
    return (index - middle_index) * spacing


def _lay_out_tiles(tiles: Sequence[Tile], title_y: float) -> list[Element]:
    spacing = (CARD_WIDTH + TILE_GAP) / max(1, len(tiles))
    text_width = spacing - 0.035
    elements: list[Element] = []
    for index, (figure, label) in enumerate(tiles):
        x = _x_in_centred_row(index, len(tiles), spacing)
        elements += [
            Box(x=x, y=title_y - 0.19, width=spacing - TILE_GAP, height=0.13, colour="panel"),
            Text(figure, x=x, y=title_y - 0.165, size=0.026, colour="accent", bold=True, box=(text_width, 0.05)),
            Text(label, x=x, y=title_y - 0.22, size=0.014, colour="muted", box=(text_width, 0.056)),
        ]
    return elements


def _height_of_table(rows: Rows) -> float:
    return ROW_HEIGHT * len(rows) + TABLE_GAP


def _lay_out_table(rows: Rows, top: float) -> list[Element]:
    """Return a table whose first column holds names, aligned left, and whose others hold figures, aligned right."""
    column_count = len(rows[0])
    name_width = 0.36 if column_count <= 5 else 0.2
    column_width = (CARD_WIDTH - name_width) / max(1, column_count - 1)
    left = -CARD_WIDTH / 2
    name_box = (name_width, ROW_HEIGHT)
    cell_box = (column_width - 0.01, ROW_HEIGHT)

    rule_under_header = Box(x=0, y=top - ROW_HEIGHT, width=CARD_WIDTH, height=0.002, colour="panel")
    elements: list[Element] = [rule_under_header]
    for row_index, (name, *cells) in enumerate(rows):
        y = top - (row_index + 0.5) * ROW_HEIGHT
        colour = "muted" if row_index == 0 else "text"
        elements.append(Text(name, x=left, y=y, size=0.016, colour=colour, align="left", box=name_box))
        for column, cell in enumerate(cells, start=1):
            right = left + name_width + column * column_width
            elements.append(Text(cell, x=right, y=y, size=0.016, colour=colour, align="right", box=cell_box))
    return elements
