"""How each type of questionnaire item looks, and how it is answered."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from string import ascii_lowercase
from typing import Literal

from conditions.forms.questionnaire import Item
from experiments.booth.layout import Layout
from experiments.booth.responses.forms import BACKSPACE, Selection, Typing
from experiments.booth.screens import Box, Button, Element, Option, Text
from experiments.form_scripts.common import (
    WIDTH,
    back_option,
    earlier_keys,
    later_keys,
    next_option,
    next_option_while_typing,
)
from experiments.form_scripts.paging import aligned_text

MOST_CHARACTERS = 200  # Of a typed text.
MOST_DIGITS = 12  # Of a typed number.
MOST_OPTIONS_IN_A_COLUMN = 6
WIDEST_RATING_PITCH = 0.2  # A pitch is the distance from the centre of one button to that of the next.
BUTTON_GAP = 0.012
# Of the keyboard on the screen.
KEYBOARD_TOP = -0.005
KEYBOARD_HEIGHT = 0.34
KEY_GAP = 0.007
KEY_LABEL_SIZE = 0.022
# Three decimals are refused, since 1,000 and 1.000 may mean a thousand.
_NUMBER = re.compile(r"[-−]?(\d+([.,]\d{1,2})?|[.,]\d{1,2})")
_THREE_DECIMALS = re.compile(r"[.,]\d{3}")


def question(item: Item) -> list[Element]:
    """Return an item's question, with its note above it if it has one."""
    elements: list[Element] = []
    if item.note:
        elements.append(Text(item.note, y=0.435, size=0.019, colour="muted", box=(WIDTH, 0.1)))
    elements.append(Text(item.text, y=0.29, size=0.03, bold=True, box=(WIDTH, 0.18)))
    return elements


def _skip_label(layout: Layout, item: Item) -> str:
    """Return what Next says while an optional item has no answer. For a required item, Next keeps its label."""
    return "" if item.is_required else layout.text("skip")


# Ratings and choices.


@dataclass(frozen=True)
class _Label:
    """Some text that goes with the options. If it lies on an option's button, `on_value` is that option's value."""

    text: Text
    on_value: int | None = None


def selection(layout: Layout, item: Item, given: frozenset[int], may_go_back: bool) -> Selection:
    """Return the response of a rating or a choice. `given` holds the value that is already chosen, if any."""
    options, labels = _rating_options(layout, item) if item.type == "rating" else _choice_options(item)

    def draw(chosen: frozenset[int]) -> list[Element]:
        # The button of the chosen option is filled, so the text on it takes the background's colour.
        return [
            replace(label.text, colour="background") if label.on_value in chosen else label.text for label in labels
        ]

    return Selection(
        options=tuple(options),
        given=given,
        numerals={keys: value for value, keys in _keys_by_value(item).items()},
        accepts=lambda chosen: bool(chosen) or not item.is_required,
        drawn=draw,
        skip_label=_skip_label(layout, item),
        earlier_keys=earlier_keys(layout),
        later_keys=later_keys(layout),
        onward=next_option(layout),
        back=back_option(layout, may_go_back),
    )


def _keys_by_value(item: Item) -> dict[int, str]:
    """Return what to type for each value. Options that are themselves numbers get letters, or 2 might choose "1"."""
    if item.type == "rating":
        return {value: str(value) for value in item.points}
    if any(label[0].isdecimal() for label in item.labels):
        return {value: ascii_lowercase[index] for index, value in enumerate(item.points)}
    return {value: str(index + 1) for index, value in enumerate(item.points)}


def _rating_options(layout: Layout, item: Item) -> tuple[list[Option[int]], list[_Label]]:
    """Lay a rating out as a row of numbered buttons, with the labels below them."""
    count = len(item.points)
    pitch = min(WIDEST_RATING_PITCH, WIDTH / count)
    width = pitch - BUTTON_GAP
    # Under narrow buttons, the labels of the two ends can spread inwards if there are none between them.
    has_only_end_labels = count > 3 and not any(item.labels[1:-1])
    labels_spread = has_only_end_labels and pitch < WIDEST_RATING_PITCH

    options = []
    labels = []
    for index, (value, label) in enumerate(item.points.items()):
        x = pitch * (index - (count - 1) / 2)
        button = Button(layout.text.numeral(value), x=x, y=0.02, width=width, height=0.13, label_size=0.032)
        options.append(Option(value, (), button))
        if label and labels_spread:
            outer_edge = x + math.copysign(width / 2, x)
            side: Literal["left", "right"] = "left" if index == 0 else "right"
            labels.append(_Label(Text(label, x=outer_edge, y=-0.11, size=0.018, align=side, box=(0.34, 0.11))))
        elif label:
            labels.append(_Label(Text(label, x=x, y=-0.11, size=0.018, box=(pitch - 0.014, 0.11))))
    return options, labels


def _choice_options(item: Item) -> tuple[list[Option[int]], list[_Label]]:
    """Lay a choice out as one or two columns of buttons. Each button shows its key and its words."""
    count = len(item.points)
    column_count = math.ceil(count / MOST_OPTIONS_IN_A_COLUMN)
    row_count = math.ceil(count / column_count)
    width = 0.86 if column_count == 1 else WIDTH / 2 - BUTTON_GAP / 2
    pitch = min(0.11, 0.54 / row_count)
    keys = _keys_by_value(item)

    options = []
    labels = []
    for index, (value, label) in enumerate(item.points.items()):
        column, row = divmod(index, row_count)
        x = (column - (column_count - 1) / 2) * (width + BUTTON_GAP)
        y = 0.19 - pitch * (row + 0.5)
        options.append(Option(value, (), Button("", x=x, y=y, width=width, height=pitch - BUTTON_GAP)))

        left = x - width / 2
        right = x + width / 2
        key_hint = Text(keys[value].upper(), x=left + 0.035, y=y, size=0.018, colour="muted")
        words = aligned_text(label, left=left + 0.07, right=right - 0.02, y=y, height=pitch - 0.016)
        labels += [_Label(key_hint, on_value=value), _Label(words, on_value=value)]
    return options, labels


# Typed numbers and texts.


def number_in(typed: str, item: Item) -> float | None:
    """Return the number that was typed, or None unless it is a number that the item allows."""
    typed = typed.strip()
    if not _NUMBER.fullmatch(typed):
        return None
    value = float(typed.replace(",", ".").replace("−", "-"))
    if item.low is not None and value < item.low:
        return None
    if item.high is not None and value > item.high:
        return None
    return value


def typing(layout: Layout, item: Item, given: str, may_go_back: bool) -> Typing:
    """Return the response of a number or a text, with its keyboard on the screen. `given` is what is already typed."""
    is_number = item.type == "number"
    return Typing(
        options=tuple(_number_keyboard(layout) if is_number else _letter_keyboard(layout)),
        given=given,
        most=MOST_DIGITS if is_number else MOST_CHARACTERS,
        accepts=lambda typed: _is_acceptable(typed, item),
        drawn=lambda typed: _number_field(layout, item, typed) if is_number else _text_field(layout, typed),
        skip_label=_skip_label(layout, item),
        onward=next_option_while_typing(layout),
        back=back_option(layout, may_go_back),
    )


def _is_acceptable(typed: str, item: Item) -> bool:
    if not typed.strip():
        return not item.is_required
    if item.type == "number":
        return number_in(typed, item) is not None
    return True


def _number_field(layout: Layout, item: Item, typed: str) -> Sequence[Element]:
    hint = layout.text("two_decimals") if _THREE_DECIMALS.search(typed) else _range_hint(layout, item)
    is_wrong = bool(typed) and not _is_acceptable(typed, item)
    return _field(typed, hint, warn=is_wrong, width=0.5, size=0.04)


def _text_field(layout: Layout, typed: str) -> Sequence[Element]:
    hint = layout.text("length", count=len(typed), most=MOST_CHARACTERS)
    is_full = len(typed) == MOST_CHARACTERS
    return _field(typed, hint, warn=is_full, width=WIDTH, size=0.024)


def _field(typed: str, hint: str, *, warn: bool, width: float, size: float) -> Sequence[Element]:
    """Return a framed field with what was typed and a cursor, and a hint below it."""
    return (
        Box(0, 0.125, width, 0.13, "accent"),
        Box(0, 0.125, width - 0.006, 0.124, "background"),
        Text(f"{typed}|", y=0.125, size=size, box=(width - 0.04, 0.116)),
        Text(hint, y=0.03, size=0.017, colour="caution" if warn else "muted", box=(WIDTH, 0.04)),
    )


def _range_hint(layout: Layout, item: Item) -> str:
    """Say which numbers an item allows."""
    text = layout.text
    if item.low is not None and item.high is not None:
        return text("number_between", min=text.numeral(item.low), max=text.numeral(item.high))
    if item.low is not None:
        return text("number_from", min=text.numeral(item.low))
    if item.high is not None:
        return text("number_to", max=text.numeral(item.high))
    return text("any_number")


@dataclass(frozen=True)
class _ScreenKey:
    """A key of the keyboard on the screen. Its `width` is in ordinary keys."""

    types: str
    label: str
    width: float = 1.0


def _number_keyboard(layout: Layout) -> list[Option[str]]:
    rows = [_row_of_keys(row) for row in ("789", "456", "123", f"−0{layout.text('decimal_mark')}")]
    delete = Button(layout.text("delete"), x=0.33, y=-0.047, width=0.22, height=0.077, label_size=KEY_LABEL_SIZE)
    return [*_keyboard(rows, pitch=0.13), Option(BACKSPACE, (), delete)]


def _letter_keyboard(layout: Layout) -> list[Option[str]]:
    rows = [_row_of_keys(row) for row in layout.text("keyboard").split()]
    pitch = min(0.1, WIDTH / max(len(row) for row in rows))
    bottom_row = [_ScreenKey(" ", label="", width=6.0), _ScreenKey(BACKSPACE, label=layout.text("delete"), width=2.5)]
    return _keyboard([*rows, bottom_row], pitch)


def _row_of_keys(characters: str) -> list[_ScreenKey]:
    return [_ScreenKey(character, label=character) for character in characters]


def _keyboard(rows: Sequence[Sequence[_ScreenKey]], pitch: float) -> list[Option[str]]:
    """Lay rows of keys out, each row centred. Each option's value is what its key types."""
    row_height = KEYBOARD_HEIGHT / len(rows)
    options = []
    for row_index, row in enumerate(rows):
        y = KEYBOARD_TOP - row_height * (row_index + 0.5)
        left = -pitch * sum(key.width for key in row) / 2
        for key in row:
            width = pitch * key.width
            button = Button(
                key.label,
                x=left + width / 2,
                y=y,
                width=width - KEY_GAP,
                height=row_height - KEY_GAP,
                label_size=KEY_LABEL_SIZE,
            )
            options.append(Option(key.types, (), button))
            left += width
    return options
