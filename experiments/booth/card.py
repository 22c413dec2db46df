"""The result screen's content and its layout."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from conditions.config.wording import Wording
from experiments.booth.drawing.elements import Box, Element, Text

WIDTH = 1.16
ROW_HEIGHT = 0.039
WARNING_HEIGHT = 0.13
Tile = tuple[str, str]  # A figure and what it is.
Rows = Sequence[Sequence[str]]  # The first is the header.


@dataclass(frozen=True)
class Card:
    title: str
    lead: str
    tiles: Sequence[Tile]
    tables: Sequence[Rows] = ()
    notes: Sequence[str] = ()
    warning: str = ""


def amount(text: Wording, value: float | None, unit: str = "") -> str:
    """A whole number with its unit, or a dash where there is none."""
    return text("no_value") if value is None or math.isnan(value) else text.number(value) + unit


def percent(text: Wording, value: float | None) -> str:
    """With a decimal where there is one, so that 84.6 never reads as a cut-off of 85."""
    if value is None:
        return text("no_value")
    return text.number(value, decimals=0 if round(value, 1) % 1 == 0 else 1) + "%"


def accuracy_and_time(text: Wording, score: Mapping[str, Any]) -> list[Tile]:
    """From a run's summary, as far as it has them."""
    tiles = []
    if "accuracy_pct" in score:
        tiles.append((percent(text, score["accuracy_pct"]), text("accuracy")))
    if "mean_rt_ms" in score:
        tiles.append((amount(text, score["mean_rt_ms"], " ms"), text("mean_time")))
    return tiles


def usual_card(text: Wording, tiles: Sequence[Tile], table: Rows = ()) -> Card:
    """Worded by the task's strings `meaning` and `note`."""
    return Card(text("results_title"), text("meaning"), tiles, [table] if table else [], [text("note")])


def breakdown_table(text: Wording, heading: str, rows: Iterable[tuple[str, Any]]) -> Rows:
    """From each row's name, and its row of a breakdown."""
    cells = [(name, percent(text, row.accuracy_pct), amount(text, row.mean_rt_ms, " ms")) for name, row in rows]
    return [(heading, text("accuracy"), text("mean_time")), *cells]


def lay_out(card: Card, footer: str) -> list[Element]:
    used = sum(ROW_HEIGHT * len(table) + 0.018 for table in card.tables)
    if card.warning:
        used += WARNING_HEIGHT
    y = 0.435 - max(0.0, 0.31 - used) / 2
    elements: list[Element] = [
        Text(card.title, y=y, size=0.034, bold=True, box=(WIDTH, 0.07)),
        Text(card.lead, y=y - 0.076, size=0.018, box=(WIDTH, 0.075)),
    ]
    step = (WIDTH + 0.015) / max(1, len(card.tiles))
    for at, (figure, label) in enumerate(card.tiles):
        x, inside = (at - (len(card.tiles) - 1) / 2) * step, step - 0.035
        elements += [
            Box(x=x, y=y - 0.19, width=step - 0.015, height=0.13, colour="panel"),
            Text(figure, x=x, y=y - 0.165, size=0.026, colour="accent", bold=True, box=(inside, 0.05)),
            Text(label, x=x, y=y - 0.22, size=0.014, colour="muted", box=(inside, 0.056)),
        ]
    y -= 0.272
    for table in card.tables:
        elements += _table(table, y)
        y -= ROW_HEIGHT * len(table) + 0.018
    if card.warning:
        elements.append(Text(card.warning, y=y - 0.06, size=0.018, colour="caution", box=(WIDTH, 0.12)))
        y -= WARNING_HEIGHT
    room = min(0.14, y + 0.315)
    return [
        *elements,
        Text(" ".join(filter(None, card.notes)), y=y - room / 2, size=0.016, box=(WIDTH, room)),
        Text(footer, y=-0.338, size=0.014, colour="muted", box=(WIDTH, 0.044)),
    ]


def _table(rows: Rows, top: float) -> list[Element]:
    first = 0.36 if len(rows[0]) <= 5 else 0.2
    step = (WIDTH - first) / max(1, len(rows[0]) - 1)
    elements: list[Element] = [Box(x=0, y=top - ROW_HEIGHT, width=WIDTH, height=0.002, colour="panel")]
    for at, (name, *cells) in enumerate(rows):
        y, colour = top - (at + 0.5) * ROW_HEIGHT, "text" if at else "muted"
        elements.append(Text(name, x=-WIDTH / 2, y=y, size=0.016, colour=colour, align="left", box=(first, ROW_HEIGHT)))
        elements += [
            Text(
                cell,
                x=first - WIDTH / 2 + (column + 1) * step,
                y=y,
                size=0.016,
                colour=colour,
                align="right",
                box=(step - 0.01, ROW_HEIGHT),
            )
            for column, cell in enumerate(cells)
        ]
    return elements


def side_by_side(title: str, cards: Sequence[Card], note: str) -> list[Element]:
    """Up to four cards as columns, each with its title, lead and first three tiles."""
    step = min(0.4, (WIDTH + 0.055) / len(cards))
    elements: list[Element] = [Text(title, y=0.43, size=0.034, bold=True, box=(WIDTH, 0.07))]
    for at, card in enumerate(cards):
        x, inside = (at - (len(cards) - 1) / 2) * step, step - 0.04
        elements += [
            Box(x=x, y=0.05, width=step - 0.015, height=0.63, colour="panel"),
            Text(card.title, x=x, y=0.315, size=0.018, bold=True, box=(inside, 0.075)),
            Text(card.lead, x=x, y=0.22, size=0.013, colour="muted", box=(inside, 0.11)),
        ]
        for place, (figure, label) in enumerate(card.tiles[:3]):
            y = 0.11 - 0.127 * place
            elements += [
                Text(figure, x=x, y=y, size=0.026, colour="accent", bold=True, box=(inside, 0.05)),
                Text(label, x=x, y=y - 0.052, size=0.013, box=(inside, 0.052)),
            ]
    return [*elements, Text(note, y=-0.315, size=0.016, box=(WIDTH, 0.08))]
