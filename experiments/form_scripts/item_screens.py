"""How each type of questionnaire item looks, and is answered."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from string import ascii_lowercase
from typing import Literal

from conditions.forms.questionnaire import Item
from experiments.booth.layout import Layout
from experiments.booth.responses.forms import BACKSPACE, Selection, Typing
from experiments.booth.screens import Box, Button, Element, Option, Text
from experiments.form_scripts.common import WIDTH, arrows, navigation
from experiments.form_scripts.paging import aligned

MOST_CHARACTERS = 200
MOST_DIGITS = 12
ROWS_IN_A_COLUMN = 6
KEYS_TOP, KEYS_HEIGHT = -0.005, 0.34  # Of the keyboard on the screen.
# Three decimals are refused, since 1,000 and 1.000 may mean a thousand.
_NUMBER = re.compile(r"[-−]?(\d+([.,]\d{1,2})?|[.,]\d{1,2})")


def question(item: Item) -> list[Element]:
    note = [Text(item.note, y=0.435, size=0.019, colour="muted", box=(WIDTH, 0.1))] if item.note else []
    return [*note, Text(item.text, y=0.29, size=0.03, bold=True, box=(WIDTH, 0.18))]


def number_in(typed: str, item: Item) -> float | None:
    """None unless it is a number that the item allows."""
    if not _NUMBER.fullmatch(typed := typed.strip()):
        return None
    value = float(typed.replace(",", ".").replace("−", "-"))
    low, high = -math.inf if item.low is None else item.low, math.inf if item.high is None else item.high
    return value if low <= value <= high else None


def _keys_of(item: Item) -> dict[int, str]:
    """What to type for each value. Options that are numbers themselves get letters, since 2 might choose "1"."""
    if item.type == "rating":
        return {value: str(value) for value in item.points}
    are_numbers = any(label[0].isdecimal() for label in item.labels)
    return {value: ascii_lowercase[at] if are_numbers else str(at + 1) for at, value in enumerate(item.points)}


def selection(layout: Layout, item: Item, given: frozenset[int], may_go_back: bool) -> Selection:
    options, drawn = _rating(layout, item) if item.type == "rating" else _choice(layout, item)
    return Selection(
        options=tuple(options),
        given=given,
        numerals={key: value for value, key in _keys_of(item).items()},
        accepts=lambda chosen: bool(chosen) or not item.is_required,
        drawn=lambda chosen: [replace(text, colour="background") if value in chosen else text for value, text in drawn],
        skip_label="" if item.is_required else layout.text("skip"),
        **arrows(layout),
        **navigation(layout, may_go_back=may_go_back),
    )


# The options, and the labels that lie on the option with some value, or on none.
Drawn = tuple[list[Option[int]], list[tuple[int | None, Text]]]


def _rating(layout: Layout, item: Item) -> Drawn:
    points = item.points
    pitch = min(0.2, WIDTH / len(points))
    options, labels = [], list[tuple[int | None, Text]]()
    only_ends = len(points) > 3 and not any(item.labels[1:-1])
    for at, (value, label) in enumerate(points.items()):
        x = pitch * (at - (len(points) - 1) / 2)
        button = Button(layout.text.numeral(value), x=x, y=0.02, width=pitch - 0.012, height=0.13, label_size=0.032)
        options.append(Option(value, (), button))
        if label and only_ends and pitch < 0.2:
            edge = x + math.copysign(button.width / 2, x)
            side: Literal["left", "right"] = "right" if at else "left"
            labels.append((None, Text(label, x=edge, y=-0.11, size=0.018, align=side, box=(0.34, 0.11))))
        elif label:
            labels.append((None, Text(label, x=x, y=-0.11, size=0.018, box=(pitch - 0.014, 0.11))))
    return options, labels


def _choice(layout: Layout, item: Item) -> Drawn:
    count = len(item.points)
    columns = math.ceil(count / ROWS_IN_A_COLUMN)
    rows = math.ceil(count / columns)
    width, pitch = (0.86 if columns == 1 else WIDTH / 2 - 0.006), min(0.11, 0.54 / rows)
    options, labels = [], list[tuple[int | None, Text]]()
    for at, (value, label) in enumerate(item.points.items()):
        x, y = (at // rows - (columns - 1) / 2) * (width + 0.012), 0.19 - pitch * (at % rows + 0.5)
        options.append(Option(value, (), Button("", x=x, y=y, width=width, height=pitch - 0.012)))
        left, right = x - width / 2, x + width / 2
        labels.append((value, Text(_keys_of(item)[value].upper(), x=left + 0.035, y=y, size=0.018, colour="muted")))
        labels.append((value, aligned(label, left=left + 0.07, right=right - 0.02, y=y, height=pitch - 0.016)))
    return options, labels


def typing(layout: Layout, item: Item, given: str, may_go_back: bool) -> Typing:
    text, is_number = layout.text, item.type == "number"

    def accepts(typed: str) -> bool:
        if not typed.strip():
            return not item.is_required
        return not is_number or number_in(typed, item) is not None

    def drawn(typed: str) -> Sequence[Element]:
        hint = text("length", count=len(typed), most=MOST_CHARACTERS)
        is_amiss = len(typed) == MOST_CHARACTERS
        if is_number:
            hint, is_amiss = _range(layout, item), bool(typed) and not accepts(typed)
            if re.search(r"[.,]\d{3}", typed):
                hint = text("two_decimals")
        width, size = (0.5, 0.04) if is_number else (WIDTH, 0.024)
        return (
            Box(0, 0.125, width, 0.13, "accent"),
            Box(0, 0.125, width - 0.006, 0.124, "background"),
            Text(f"{typed}|", y=0.125, size=size, box=(width - 0.04, 0.116)),
            Text(hint, y=0.03, size=0.017, colour="caution" if is_amiss else "muted", box=(WIDTH, 0.04)),
        )

    return Typing(
        options=tuple(_number_keys(layout) if is_number else _letter_keys(layout)),
        given=given,
        most=MOST_DIGITS if is_number else MOST_CHARACTERS,
        accepts=accepts,
        drawn=drawn,
        skip_label="" if item.is_required else text("skip"),
        **navigation(layout, may_go_back=may_go_back, typing=True),
    )


def _range(layout: Layout, item: Item) -> str:
    ends = {name: layout.text.numeral(end) for name, end in (("min", item.low), ("max", item.high)) if end is not None}
    names = {(): "any_number", ("min",): "number_from", ("max",): "number_to", ("min", "max"): "number_between"}
    return layout.text(names[tuple(ends)], **ends)


def _keys(rows: Sequence[Sequence[tuple[str, str, float]]], pitch: float) -> list[Option[str]]:
    """Each key is what it types, its label, and its width in keys."""
    options, height = [], KEYS_HEIGHT / len(rows)
    for at, row in enumerate(rows):
        left = -pitch * sum(width for _, _, width in row) / 2
        for typed, label, width in row:
            x, y = left + pitch * width / 2, KEYS_TOP - height * (at + 0.5)
            button = Button(label, x=x, y=y, width=pitch * width - 0.007, height=height - 0.007, label_size=0.022)
            options.append(Option(typed, (), button))
            left += pitch * width
    return options


def _number_keys(layout: Layout) -> list[Option[str]]:
    rows = [[(key, key, 1.0) for key in row] for row in ("789", "456", "123", f"−0{layout.text('decimal_mark')}")]
    delete = Button(layout.text("delete"), x=0.33, y=-0.047, width=0.22, height=0.077, label_size=0.022)
    return [*_keys(rows, 0.13), Option(BACKSPACE, (), delete)]


def _letter_keys(layout: Layout) -> list[Option[str]]:
    rows = [[(key, key, 1.0) for key in row] for row in layout.text("keyboard").split()]
    pitch = min(0.1, WIDTH / max(map(len, rows)))
    return _keys([*rows, [(" ", "", 6.0), (BACKSPACE, layout.text("delete"), 2.5)]], pitch)
