"""Reading a conditions file as a design: the task's columns, those that steer, and those that are only carried."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from conditions.columns import Column, columns_of
from conditions.errors import NumboothError
from conditions.listing import Listable, Listing
from conditions.tables.lab_columns import lab_name, lab_texts, tidy_name
from conditions.tables.reading import names_of, naming, read_tables, values_of
from conditions.tables.table import UNSAVED_FORMULA, Table, unused_name

MOST_ROWS = 10_000
DESIGN_COLUMNS = (
    Column("phase", str, "Whether the row is practice.", levels=("practice", "test")),
    Column("block", str, "A number or a name."),
    Column("trigger", int, "The stimulus's code."),
)
_WHOLE_NUMBER = re.compile(r"(\d{1,6})([.,]0+)?", re.ASCII)


@dataclass(frozen=True)
class ListFile:
    items: tuple[Any, ...]
    steering: list[str]  # The task's own columns among them.
    carried: dict[str, str]  # From the name that each is saved under to its name in the file.
    block_names: list[str]


def read_list(
    path: Path,
    row_type: type[Listable],
    *,
    timings: Collection[str],
    saved: Collection[str],
    obeys_design_columns: bool = True,
) -> ListFile:
    """`saved` are the trials file's columns. Without `obeys_design_columns`, only the task's own are read."""
    own = {column.name: column for column in columns_of(row_type)}
    offered = [*DESIGN_COLUMNS, *(Column(name, int, "A timing.") for name in timings)] if obeys_design_columns else []
    columns = [*own.values(), *(column for column in offered if column.name not in own)]
    tables = [_with_tidy_names(table, offered) for table in read_tables(path, names_of(list(own.values())))]
    with naming(path):
        if (count := sum(map(len, tables))) > MOST_ROWS:
            raise NumboothError(f"It has {count} rows, and the limit is {MOST_ROWS}.")
        if not count:
            raise NumboothError("It has a header but no rows.")
        rows = {line: row for table in tables for line, row in _rows(table, columns)}
        steering = [one.name for one in columns if any(row.get(one.name) is not None for row in rows.values())]
        cues = {line: {name: row[name] for name in row if name not in own} for line, row in rows.items()}
        blocks = _block_numbers(
            {line: row.get("block") for line, row in cues.items() if row.get("phase") != "practice"}
        )
        # A steering column is carried too, unless the task's row already holds it.
        held = {*own, *(column.name for column in columns if column.name in saved)}
        if not all(map(_WHOLE_NUMBER.fullmatch, blocks)):
            held.discard("block")
        carried: dict[str, str] = {}
        cells = {
            line: row for table in tables if obeys_design_columns for line, row in _others(table, held, saved, carried)
        }

    items = []
    for line, row in rows.items():
        cue, others = cues[line], cells.get(line, {})
        is_practice = cue.get("phase") == "practice"
        listing = Listing(
            line=line,
            is_practice=is_practice,
            block=None if is_practice else blocks.get((cue.get("block") or "").casefold()),
            trigger=cue.get("trigger"),
            timings={name: cue[name] for name in timings if cue.get(name) is not None},
            carried=others,
            values={**{carried[name]: text for name, text in others.items()}, **others, **row},
        )
        items.append(replace(row_type(**{name: row[name] for name in own if name in row}), listing=listing))
    return ListFile(tuple(items), steering, carried, sorted(blocks, key=blocks.__getitem__))


def _with_tidy_names(table: Table, columns: Sequence[Column]) -> Table:
    """So that `Deadline (ms)` steers as `deadline_ms` does."""
    headings = list(table.headings)
    for name in (column.name for column in columns if column.name not in table.names):
        if name in (tidy := list(map(tidy_name, headings))):
            headings[tidy.index(name)] = name
    return replace(table, headings=headings)


def _rows(table: Table, columns: Sequence[Column]) -> Iterator[tuple[int, dict[str, Any]]]:
    values = values_of(table, columns, required=[column for column in columns if column.role == "needed"])
    for line, *cells in zip(table.lines.tolist(), *values.values(), strict=True):
        yield line, dict(zip(values, cells, strict=True))


def _block_numbers(labels: Mapping[int, str | None]) -> dict[str, int]:
    """Numbers stand for themselves. Names are numbered in the order in which they first appear."""
    if not labels:
        raise NumboothError("All its rows are practice. Give some the phase test.")
    given = list(dict.fromkeys(label.casefold() for label in labels.values() if label))
    if given and (empty := [line for line, label in labels.items() if not label]):
        raise NumboothError(f"Row {empty[0]}, column block: the cell is empty. Give every test row its block.")
    if all(numbers := [_WHOLE_NUMBER.fullmatch(label) for label in given]):
        return {number[0]: int(number[1]) for number in numbers if number}
    return {label: place for place, label in enumerate(given, 1)}


def _others(
    table: Table, held: Collection[str], saved: Collection[str], names: dict[str, str]
) -> Iterator[tuple[int, dict[str, str | None]]]:
    """Each row's cells in the columns that are carried. Adds those columns to `names`."""
    columns: dict[str, list[str | None]] = {}
    for at, heading in enumerate(table.names[: table.width]):
        if heading not in held and table.filled(at).any():
            name = unused_name(lab_name(table, at, saved), columns)
            names[name], columns[name] = tidy_name(heading) or name, lab_texts(table, at).to_pylist()
            if UNSAVED_FORMULA in columns[name]:
                raise NumboothError(
                    f"Column {heading} has a formula with no saved value. Open the file in a spreadsheet and save it."
                )
    for line, *cells in zip(table.lines.tolist(), *columns.values(), strict=True):
        yield line, dict(zip(columns, cells, strict=True))
