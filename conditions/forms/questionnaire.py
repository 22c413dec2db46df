"""Reading a questionnaire from the table that a researcher writes, which has one row for each item."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from conditions.columns import Column
from conditions.errors import NumboothError, closest, counted_as
from conditions.forms.rows import ANSWER_TYPES
from conditions.tables.lab_columns import tidy_name
from conditions.tables.reading import checked_values, expected_headings, naming_the_file, read_tables
from conditions.tables.table import Table

SEPARATOR = "|"  # Between the options, or the scales, in one cell.
COMMENT_PREFIX = "comment"  # A column whose heading begins so is the lab's own, and is not read.
MOST_ITEMS = 500
MOST_POINTS = 11  # Of a rating.
MOST_OPTIONS = 12  # Of a choice.
MOST_CHARACTERS = {"text": 400, "options": 80, "item": 40, "scale": 40}  # Each option and scale counts by itself.
COLUMNS = (
    Column("item", str, "Its name in the results.", "needed"),
    Column("text", str, "The question.", "needed"),
    Column("type", str, "How it is answered.", "needed", levels=(*ANSWER_TYPES, "note"), may_be_empty=False),
    Column("options", str, "The choices, or a rating's labels."),
    Column("min", float, "The lowest value."),
    Column("max", float, "The highest value."),
    Column("required", bool, "Whether it must be answered."),
    Column("reversed", bool, "Whether it counts the other way round."),
    Column("scale", str, "The scales that it belongs to."),
)
# The columns that mean nothing for a type of row, and so must be empty there.
_COLUMNS_NOT_FOR_TYPE = {
    "note": ("options", "min", "max", "reversed", "scale"),
    "text": ("options", "min", "max", "reversed", "scale"),
    "number": ("options",),
}


@dataclass(frozen=True, kw_only=True)
class Item:
    """One question.

    Attributes:
        name: Its name in the results.
        text: The question.
        type: How it is answered: "rating", "choice", "number" or "text".
        note: The instruction above it. A note in the file holds until the next note, which may be empty.
        labels: For a rating or a choice, one label for each value from `low` to `high`. A rating's may be empty.
        low: The lowest value that it allows, if there is a limit.
        high: The highest.
        is_required: Whether it must be answered.
        is_reversed: Whether it counts the other way round in its scales.
        scales: The names of the scales that it belongs to.
    """

    name: str
    text: str
    type: str
    note: str = ""
    labels: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None
    is_required: bool = True
    is_reversed: bool = False
    scales: tuple[str, ...] = ()

    @property
    def points(self) -> dict[int, str]:
        """The values of a rating or a choice, each with its label."""
        return dict(enumerate(self.labels, start=int(self.low or 0)))


def read_questionnaire(path: Path) -> list[Item]:
    """Read a questionnaire's items in the file's order, or refuse the file for its first mistake."""
    tables = read_tables(path, expected_headings(COLUMNS))
    with naming_the_file(path):
        if sum(len(table) for table in tables) > MOST_ITEMS:
            raise NumboothError(f"It has more than {MOST_ITEMS} rows. Split it up.")
        items = _items_in(tables)
        if not items:
            raise NumboothError("It has a header but no items.")
    return items


def scales_of(items: Sequence[Item]) -> dict[str, list[Item]]:
    """Return the items of each scale, with the scales in the order in which they first appear."""
    items_by_scale: dict[str, list[Item]] = {}
    for item in items:
        for scale in dict.fromkeys(item.scales):
            items_by_scale.setdefault(scale, []).append(item)
    return items_by_scale


def describe_questionnaire(name: str, items: Sequence[Item]) -> str:
    """List the scales and their items, so that the operator can see a misspelt scale or an item not reversed."""
    descriptions = []
    for scale, members in scales_of(items).items():
        member_names = ", ".join(f"{item.name} reversed" if item.is_reversed else item.name for item in members)
        ranges = {(item.low, item.high) for item in members}
        warning = "; their ranges differ" if len(ranges) > 1 else ""
        descriptions.append(f"{scale} ({member_names}{warning})")
    scales = "; ".join(descriptions) or "none"
    return f"The questionnaire {name} has {counted_as(len(items), 'item')}. Its scales: {scales}."


def _items_in(tables: Sequence[Table]) -> list[Item]:
    """Turn the rows into items. A row of the type "note" is no item, but goes above the items that follow it."""
    items: dict[str, Item] = {}
    note = ""
    unshown_note_line = None  # The row of a note that has text, as long as no item has followed it.
    for line, cells in _rows_in(tables):
        try:
            item = _read_row(cells, note)
            if item.name in items:
                raise NumboothError(f"an earlier item is also called {item.name}. Rename one.")
            if item.type == "note" and unshown_note_line:
                raise NumboothError("two notes follow each other, and an item shows only one. Merge them.")
        except NumboothError as error:
            raise NumboothError(f"Row {line}: {error}") from None
        if item.type == "note":
            note = item.text
            unshown_note_line = line if note else None
        else:
            items[item.name] = item
            unshown_note_line = None
    if unshown_note_line:
        raise NumboothError(
            f"Row {unshown_note_line} is a note with no item after it. For closing words, add a page step."
        )
    return list(items.values())


def _rows_in(tables: Sequence[Table]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each row's number, and its cells by column."""
    needed = [column for column in COLUMNS if column.role == "needed"]
    for table in tables:
        _refuse_unknown_columns(table)
        values_by_column = checked_values(table, COLUMNS, required=needed)
        for index, line in enumerate(table.lines.tolist()):
            yield line, {name: values[index] for name, values in values_by_column.items()}


def _refuse_unknown_columns(table: Table) -> None:
    """Refuse a column that we do not know. Passing over one such as `rev` would change every score."""
    expected = expected_headings(COLUMNS)
    for index, name in enumerate(table.names):
        if name in expected or name.startswith(COMMENT_PREFIX) or not table.filled(index).any():
            continue
        heading = table.headings[index].strip() or f"column {index + 1}"
        lacking = [expected_name for expected_name in expected if expected_name not in table.names]
        meant = closest(name, lacking)
        if meant:
            raise NumboothError(f"It has a column '{heading}' and none called '{meant}'. Rename it.")
        raise NumboothError(
            f"A questionnaire has no column '{heading}'. Its columns are {', '.join(expected)}. Rename it to one of "
            f"those or, if it holds your own remarks, begin its heading with '{COMMENT_PREFIX}'."
        )


def _read_row(cells: Mapping[str, Any], note: str) -> Item:
    """Turn one row into an item, or refuse it. A note comes back as an item that has no name."""
    item_type = cells["type"]
    written_name = cells["item"] or ""
    text = "\n".join(_with_single_spaces(line) for line in (cells["text"] or "").splitlines())
    options = _split_cell(cells.get("options"))
    scales = _split_cell(cells.get("scale"))
    _refuse_long_texts({"text": [text], "options": options, "item": [written_name], "scale": scales})
    _refuse_cells_not_for_type(cells)
    if item_type == "note":
        return Item(name="", text=text, type=item_type)

    name = tidy_name(written_name)
    if not text:
        raise NumboothError("the item has no text.")
    if not name:
        raise NumboothError("the item needs a name, with a letter or digit in it.")
    if any("," in scale or ";" in scale or not tidy_name(scale) for scale in scales):
        raise NumboothError(f"write its scales as names with {SEPARATOR} between them, such as worry{SEPARATOR}total.")

    item = Item(
        name=name,
        text=text,
        type=item_type,
        note=note,
        low=cells.get("min"),
        high=cells.get("max"),
        is_required=cells.get("required") is not False,  # An empty cell means that it is required.
        is_reversed=bool(cells.get("reversed")),
        scales=tuple(dict.fromkeys(tidy_name(scale) for scale in scales)),
    )
    if item_type in ("rating", "choice"):
        item = _with_points(item, options)
    _check_range_and_reversal(item)
    return item


def _with_single_spaces(text: str) -> str:
    return " ".join(text.split())


def _split_cell(cell: str | None) -> list[str]:
    if not cell:
        return []
    return [_with_single_spaces(part) for part in cell.split(SEPARATOR)]


def _refuse_long_texts(texts_by_column: Mapping[str, Sequence[str]]) -> None:
    for name, texts in texts_by_column.items():
        if any(len(text) > MOST_CHARACTERS[name] for text in texts):
            raise NumboothError(f"its {name} can have {MOST_CHARACTERS[name]} characters. Shorten it.")


def _refuse_cells_not_for_type(cells: Mapping[str, Any]) -> None:
    item_type = cells["type"]
    for name in _COLUMNS_NOT_FOR_TYPE.get(item_type, ()):
        value = cells.get(name)
        if value is not None and value is not False:  # A min of 0 is a value, but "no" under reversed does no harm.
            raise NumboothError(f"a {item_type} cannot have {name}. Empty that cell, or change the type.")


def _with_points(item: Item, options: Sequence[str]) -> Item:
    """Return a rating or a choice with its labels, and with the min and max that its row may have left out."""
    if any(end is not None and not end.is_integer() for end in (item.low, item.high)):
        raise NumboothError("its min and max must be whole numbers.")
    low = 1 if item.low is None else int(item.low)
    if item.type == "rating":
        labels = _rating_labels(low, item.high, options)
    else:
        labels = _choice_labels(low, item.high, options)
    return replace(item, labels=labels, low=low, high=low + len(labels) - 1)


def _rating_labels(low: int, high: float | None, options: Sequence[str]) -> tuple[str, ...]:
    """Return a label for each point of a rating. The row may label every point, only the two ends, or none."""
    if high is None and len(options) < 3:
        raise NumboothError(f"a rating needs a max, or a label for each point with {SEPARATOR} between them.")
    point_count = len(options) if high is None else int(high) - low + 1
    if not 2 <= point_count <= MOST_POINTS:
        raise NumboothError(
            f"a rating has 2 to {MOST_POINTS} points, not {point_count}. For more, use the type number."
        )

    if len(options) == point_count:
        return tuple(options)
    labels = [""] * point_count
    if len(options) == 2:
        labels[0] = options[0]
        labels[-1] = options[1]
    elif options:
        raise NumboothError(
            f"it has {point_count} points and {counted_as(len(options), 'label')}. Label the two ends or every point, "
            f"with {SEPARATOR} between the labels."
        )
    return tuple(labels)


def _choice_labels(low: int, high: float | None, options: Sequence[str]) -> tuple[str, ...]:
    are_different = len(set(options)) == len(options)
    if not (2 <= len(options) <= MOST_OPTIONS and all(options) and are_different):
        raise NumboothError(f"a choice needs 2 to {MOST_OPTIONS} different options, with {SEPARATOR} between them.")
    last_value = low + len(options) - 1
    if high is not None and high != last_value:
        raise NumboothError(f"its options count from {low} to {last_value}. Correct or empty its max.")
    return tuple(options)


def _check_range_and_reversal(item: Item) -> None:
    if item.low is not None and item.high is not None and item.low >= item.high:
        raise NumboothError(f"its min, {item.low:g}, must be below its max, {item.high:g}.")
    for end in (item.low, item.high):
        if end is not None and (round(end, 2) != end or abs(end) >= 10**8):
            raise NumboothError("its min and max can have up to eight digits and two decimals, as an answer can.")
    if item.is_reversed and (item.low is None or item.high is None):
        raise NumboothError("a number needs a min and a max to be reversed.")
    if item.is_reversed and not item.scales:
        raise NumboothError("it is reversed but in no scale, and only scales are reversed. Name its scale.")
