"""Reading a questionnaire from the table that a researcher writes: one row for each item."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from conditions.columns import Column
from conditions.errors import NumboothError, closest, counted_as
from conditions.forms.rows import ANSWER_TYPES
from conditions.tables.lab_columns import tidy_name
from conditions.tables.reading import names_of, naming, read_tables, values_of
from conditions.tables.table import Table

SEPARATOR = "|"
REMARK = "comment"  # A column whose heading begins so is the lab's own, and is not read.
MOST_ITEMS = 500
MOST_POINTS = 11
MOST_OPTIONS = 12
LONGEST = {"text": 400, "options": 80, "item": 40, "scale": 40}  # In characters, of each option and each scale.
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


@dataclass(frozen=True, kw_only=True)
class Item:
    name: str
    text: str
    type: str
    note: str = ""  # The instruction above it. A note holds until the next, which may be empty.
    labels: tuple[str, ...] = ()  # One for each value from `low` to `high`. A rating's may be empty.
    low: float | None = None
    high: float | None = None
    is_required: bool = True
    is_reversed: bool = False
    scales: tuple[str, ...] = ()

    @property
    def points(self) -> dict[int, str]:
        """The values of a rating or a choice, with their labels."""
        return dict(enumerate(self.labels, int(self.low or 0)))


def read_questionnaire(path: Path) -> list[Item]:
    items: dict[str, Item] = {}
    tables, note, idle_note = read_tables(path, names_of(COLUMNS)), "", None
    with naming(path):
        if sum(map(len, tables)) > MOST_ITEMS:
            raise NumboothError(f"It has more than {MOST_ITEMS} rows. Split it up.")
        for table in tables:
            _check_headings(table)
            values = values_of(table, COLUMNS, required=[column for column in COLUMNS if column.role == "needed"])
            for line, *cells in zip(table.lines.tolist(), *values.values(), strict=True):
                try:
                    item = _item(dict(zip(values, cells, strict=True)), note)
                    if item.name in items:
                        raise NumboothError(f"an earlier item is also called {item.name}. Rename one.")
                    if item.type == "note" and idle_note and note:
                        raise NumboothError("two notes follow each other, and an item shows only one. Merge them.")
                except NumboothError as error:
                    raise NumboothError(f"Row {line}: {error}") from None
                if item.type == "note":
                    note, idle_note = item.text, line
                else:
                    items[item.name], idle_note = item, None
        if idle_note and note:
            raise NumboothError(f"Row {idle_note} is a note with no item after it. For closing words, add a page step.")
        if not items:
            raise NumboothError("It has a header but no items.")
    return list(items.values())


def _check_headings(table: Table) -> None:
    """A column such as `rev` that was passed over would change every score, so an unknown one is refused."""
    expected = names_of(COLUMNS)
    for at, name in enumerate(table.names):
        if name in expected or name.startswith(REMARK) or not table.filled(at).any():
            continue
        heading = table.headings[at].strip() or f"column {at + 1}"
        unused = [one for one in expected if one not in table.names]
        if meant := closest(name, unused, likeness=0.6):
            raise NumboothError(f"It has a column '{heading}' and none called '{meant}'. Rename it.")
        raise NumboothError(
            f"A questionnaire has no column '{heading}'. Its columns are {', '.join(expected)}. Rename it to one of "
            f"those or, if it holds your own remarks, begin its heading with '{REMARK}'."
        )


def _item(cells: Mapping[str, Any], note: str) -> Item:
    kind, text = cells["type"], "\n".join(" ".join(line.split()) for line in (cells["text"] or "").splitlines())
    options, scales = _parts(cells.get("options")), _parts(cells.get("scale"))
    texts = {"text": [text], "options": options, "item": [cells["item"] or ""], "scale": scales}
    for name, own in texts.items():
        if any(len(one) > LONGEST[name] for one in own):
            raise NumboothError(f"its {name} can have {LONGEST[name]} characters. Shorten it.")
    idle = {"text": ("options", "min", "max", "reversed", "scale"), "number": ("options",)}
    for name in idle.get("text" if kind == "note" else kind, ()):
        if cells.get(name) is not None and cells[name] is not False:
            raise NumboothError(f"a {kind} cannot have {name}. Empty that cell, or change the type.")
    if kind == "note":
        return Item(name="", text=text, type=kind)
    if not text:
        raise NumboothError("the item has no text.")
    if not (name := tidy_name(cells["item"] or "")):
        raise NumboothError("the item needs a name, with a letter or digit in it.")
    if any("," in scale or ";" in scale or not tidy_name(scale) for scale in scales):
        raise NumboothError(f"write its scales as names with {SEPARATOR} between them, such as worry{SEPARATOR}total.")
    low, high, labels = cells.get("min"), cells.get("max"), tuple(options)
    if kind in ("rating", "choice"):
        low, labels = _rating(low, high, options) if kind == "rating" else _choice(low, high, options)
        high = low + len(labels) - 1
    if low is not None and high is not None and low >= high:
        raise NumboothError(f"its min, {low:g}, must be below its max, {high:g}.")
    if any(end is not None and (round(end, 2) != end or abs(end) >= 10**8) for end in (low, high)):
        raise NumboothError("its min and max can have up to eight digits and two decimals, as an answer can.")
    if cells.get("reversed") and None in (low, high):
        raise NumboothError("a number needs a min and a max to be reversed.")
    if cells.get("reversed") and not scales:
        raise NumboothError("it is reversed but in no scale, and only scales are reversed. Name its scale.")
    return Item(
        name=name,
        text=text,
        type=kind,
        note=note,
        labels=labels,
        low=low,
        high=high,
        is_required=cells.get("required") is not False,
        is_reversed=bool(cells.get("reversed")),
        scales=tuple(dict.fromkeys(map(tidy_name, scales))),
    )


def _parts(cell: str | None) -> list[str]:
    return [" ".join(part.split()) for part in cell.split(SEPARATOR)] if cell else []


def _whole(low: float | None, high: float | None) -> int:
    """The first value."""
    if any(end is not None and not end.is_integer() for end in (low, high)):
        raise NumboothError("its min and max must be whole numbers.")
    return 1 if low is None else int(low)


def _rating(low: float | None, high: float | None, options: Sequence[str]) -> tuple[int, tuple[str, ...]]:
    first = _whole(low, high)
    if high is None and len(options) < 3:
        raise NumboothError(f"a rating needs a max, or a label for each point with {SEPARATOR} between them.")
    count = len(options) if high is None else int(high) - first + 1
    if not 2 <= count <= MOST_POINTS:
        raise NumboothError(f"a rating has 2 to {MOST_POINTS} points, not {count}. For more, use the type number.")
    if len(options) not in (0, 2, count):
        raise NumboothError(
            f"it has {count} points and {counted_as(len(options), 'label')}. Label the two ends or every point, with "
            f"{SEPARATOR} between the labels."
        )
    ends = options or ("", "")
    return first, tuple(options) if len(options) == count else (ends[0], *[""] * (count - 2), ends[1])


def _choice(low: float | None, high: float | None, options: Sequence[str]) -> tuple[int, tuple[str, ...]]:
    first = _whole(low, high)
    if not 2 <= len(options) <= MOST_OPTIONS or not all(options) or len(set(options)) < len(options):
        raise NumboothError(f"a choice needs 2 to {MOST_OPTIONS} different options, with {SEPARATOR} between them.")
    if high not in (None, first + len(options) - 1):
        raise NumboothError(f"its options count from {first} to {first + len(options) - 1}. Correct or empty its max.")
    return first, tuple(options)


def scales_of(items: Sequence[Item]) -> dict[str, list[Item]]:
    names = dict.fromkeys(scale for item in items for scale in item.scales)
    return {name: [item for item in items if name in item.scales] for name in names}


def briefing(name: str, items: Sequence[Item]) -> str:
    """For the operator, who can then see a scale that is misspelt or an item that is not reversed."""
    scales = []
    for scale, own in scales_of(items).items():
        members = ", ".join(item.name + (" reversed" if item.is_reversed else "") for item in own)
        mixed = "; their ranges differ" if len({(item.low, item.high) for item in own}) > 1 else ""
        scales.append(f"{scale} ({members}{mixed})")
    return f"The questionnaire {name} has {counted_as(len(items), 'item')}. Its scales: {'; '.join(scales) or 'none'}."
