"""Reading a conditions file, which has three kinds of column.

The task's columns say what a trial shows. Design columns change the run: the phase, block, trigger code and timings,
and any text or picture that is shown for a number.
Carried columns change nothing, and are saved with each trial.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from conditions.columns import Column, columns_of
from conditions.errors import NumboothError
from conditions.listing import Listable, Listing
from conditions.study.whole_cells import CellReader, with_cells_taken_apart
from conditions.tables.lab_columns import carried_name, carried_texts, tidy_name
from conditions.tables.reading import checked_values, expected_headings, naming_the_file, read_tables, values_by_line
from conditions.tables.table import UNSAVED_FORMULA, Table, unused_name

MOST_ROWS = 10_000
DESIGN_COLUMNS = (
    Column("phase", str, "Whether the row is practice.", levels=("practice", "test")),
    Column("block", str, "A number or a name."),
    Column("trigger", int, "The stimulus's code."),
)
TEXT_SUFFIX = "_text"
PICTURE_SUFFIX = "_picture"
_WHOLE_NUMBER = re.compile(r"(\d{1,6})([.,]0+)?", re.ASCII)  # A spreadsheet may save 2 as 2.0.


@dataclass(frozen=True)
class ListFile:
    """Holds what a conditions file says."""

    items: tuple[Any, ...]  # One instance of the task's row type for each row.
    design_columns: list[str]  # The task's columns and the design columns in which some row has a value.
    carried: dict[str, str]  # From the name that each carried column is saved under to its name in the file.
    block_names: list[str]  # In the order in which the blocks run.


@dataclass(frozen=True)
class _Row:
    """Holds one row's values, by column name."""

    line: int
    task_values: dict[str, Any]
    design_values: dict[str, Any]

    @property
    def values(self) -> dict[str, Any]:
        return self.task_values | self.design_values

    @property
    def is_practice(self) -> bool:
        return self.design_values.get("phase") == "practice"

    @property
    def block_name(self) -> str:
        name: str = self.design_values.get("block") or ""
        return name.casefold()


@dataclass(frozen=True)
class _Carried:
    """Holds a file's carried columns, by the names that they are saved under."""

    names_in_file: dict[str, str] = field(default_factory=dict)
    cells_by_line: dict[int, dict[str, str | None]] = field(default_factory=dict)


def read_list(
    path: Path,
    row_type: type[Listable],
    *,
    timings: Collection[str],
    saved: Collection[str],
    shown_columns: Collection[str] = (),
    in_one_cell: CellReader | None = None,
    obeys_design_columns: bool = True,
) -> ListFile:
    """Read a conditions file, or refuse it and name the first thing that is wrong.

    Args:
        path: The file.
        row_type: The dataclass that declares the task's columns.
        timings: The names of the timing settings that a row may set.
        saved: The names of the columns in the task's trials file.
        shown_columns: The names for which a row may give a text or a picture to show.
        in_one_cell: Reads the task's columns from a cell that holds a whole trial, if the task can.
        obeys_design_columns: If false, only the task's columns are read.
    """
    task_columns = columns_of(row_type)
    task_names = [column.name for column in task_columns]
    design_columns = []
    if obeys_design_columns:
        timing_columns = [Column(name, int, "A timing.") for name in timings]
        text_columns = [Column(name, str, "What is shown.") for name in text_and_picture_columns(shown_columns)]
        design_columns = [*DESIGN_COLUMNS, *timing_columns, *text_columns]
    columns = [*task_columns, *(column for column in design_columns if column.name not in task_names)]
    tables = [
        _with_design_headings(table, design_columns) for table in read_tables(path, expected_headings(task_columns))
    ]

    with naming_the_file(path):
        if in_one_cell:
            tables = [with_cells_taken_apart(table, task_columns, in_one_cell) for table in tables]
        rows = _read_rows(tables, columns, task_names)
        block_numbers = _block_numbers(rows)
        carried = _Carried()
        if obeys_design_columns:
            not_carried = _names_already_saved(columns, task_names, saved, block_numbers)
            carried = _read_carried(tables, not_carried, saved)

    items = []
    for row in rows:
        listing = _listing_of(row, block_numbers, timings, carried)
        items.append(replace(row_type(**row.task_values), listing=listing))
    return ListFile(
        items=tuple(items),
        design_columns=[column.name for column in columns if _is_used(column, rows)],
        carried=carried.names_in_file,
        block_names=sorted(block_numbers, key=lambda name: block_numbers[name]),
    )


def text_and_picture_columns(shown_columns: Collection[str]) -> list[str]:
    """Name the columns in which a row may say what is shown for these numbers."""
    names = []
    for name in shown_columns:
        names += [name + TEXT_SUFFIX, name + PICTURE_SUFFIX]
    return names


def _with_design_headings(table: Table, design_columns: Sequence[Column]) -> Table:
    """Give design columns their proper headings, so that `Deadline (ms)` works as `deadline_ms` does."""
    headings = list(table.headings)
    for column in design_columns:
        tidy_names = [tidy_name(heading) for heading in headings]
        if column.name not in table.names and column.name in tidy_names:
            headings[tidy_names.index(column.name)] = column.name
    return replace(table, headings=headings)


def _read_rows(tables: Sequence[Table], columns: Sequence[Column], task_names: Collection[str]) -> list[_Row]:
    n_rows = sum(len(table) for table in tables)
    if n_rows > MOST_ROWS:
        raise NumboothError(f"It has {n_rows} rows, and the limit is {MOST_ROWS}.")
    if n_rows == 0:
        raise NumboothError("It has a header but no rows.")

    required = [column for column in columns if column.role == "needed"]
    rows = []
    for table in tables:
        values_by_column = checked_values(table, columns, required, is_measured=False)
        for line, values in values_by_line(table, values_by_column).items():
            task_values = {name: value for name, value in values.items() if name in task_names}
            design_values = {name: value for name, value in values.items() if name not in task_names}
            rows.append(_Row(line, task_values, design_values))
    return rows


def _is_used(column: Column, rows: Sequence[_Row]) -> bool:
    return any(row.values.get(column.name) is not None for row in rows)


def _block_numbers(rows: Sequence[_Row]) -> dict[str, int]:
    """Number the blocks. Numbers stand for themselves, and names are numbered in the order in which they first come."""
    test_rows = [row for row in rows if not row.is_practice]
    if not test_rows:
        raise NumboothError("All its rows are practice. Give some the phase test.")
    names = list(dict.fromkeys(row.block_name for row in test_rows if row.block_name))
    if not names:
        return {}
    for row in test_rows:
        if not row.block_name:
            raise NumboothError(f"Row {row.line}, column block: the cell is empty. Give every test row its block.")

    numbers = {}
    for name in names:
        match = _WHOLE_NUMBER.fullmatch(name)
        if match:
            numbers[name] = int(match[1])
    if len(numbers) == len(names):
        return numbers
    return {name: number for number, name in enumerate(names, 1)}


def _names_already_saved(
    columns: Sequence[Column], task_names: Collection[str], saved: Collection[str], block_names: Collection[str]
) -> set[str]:
    """Name the columns that the task's own row holds. Every other column is carried, a design column too."""
    names = set(task_names) | {column.name for column in columns if column.name in saved}
    if not all(_WHOLE_NUMBER.fullmatch(name) for name in block_names):
        names.discard("block")  # The task saves a block's number, so its name is carried.
    return names


def _read_carried(tables: Sequence[Table], not_carried: Collection[str], saved: Collection[str]) -> _Carried:
    names_in_file = {}
    cells_by_line = {}
    for table in tables:
        texts_by_name: dict[str, list[str | None]] = {}
        for index, name_in_file in enumerate(table.names[: table.width]):
            if name_in_file in not_carried or not table.filled(index).any():
                continue
            texts = carried_texts(table, index).to_pylist()
            if UNSAVED_FORMULA in texts:
                raise NumboothError(
                    f"Column {name_in_file} has a formula with no saved value. Open the file in a spreadsheet and "
                    "save it."
                )
            name = unused_name(carried_name(table, index, saved), texts_by_name)
            names_in_file[name] = tidy_name(name_in_file) or name
            texts_by_name[name] = texts
        cells_by_line.update(values_by_line(table, texts_by_name))
    return _Carried(names_in_file, cells_by_line)


def _listing_of(row: _Row, block_numbers: Mapping[str, int], timings: Collection[str], carried: _Carried) -> Listing:
    design = row.design_values
    carried_cells = carried.cells_by_line.get(row.line, {})
    # A limit on runs may name a carried column as the file does, or as it is saved.
    cells_by_name_in_file = {carried.names_in_file[name]: text for name, text in carried_cells.items()}
    return Listing(
        line=row.line,
        is_practice=row.is_practice,
        block=None if row.is_practice else block_numbers.get(row.block_name),
        trigger=design.get("trigger"),
        timings={name: design[name] for name in timings if design.get(name) is not None},
        carried=carried_cells,
        values={**cells_by_name_in_file, **carried_cells, **row.values},
    )
