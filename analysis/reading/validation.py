"""The one check that every table of trials goes through, whatever file it came from."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from analysis.reading.discovery import Source
from analysis.reading.identity import IDENTITY
from analysis.reading.mangled_ids import restored
from analysis.reading.missing_labels import rows_without_an_id, without_na_labels
from analysis.records.problems import Problems
from conditions.columns import Column
from conditions.tables.cells import convert
from conditions.tables.lab_columns import lab_name, lab_texts
from conditions.tables.table import SUMMARY_LABEL, Array, Table, unused_name

MAX_MESSAGES_PER_FILE = 20
LAB = "lab:"  # In front of a lab's own columns until they are written, so that no scorer can meet one.
# A row's state. An unowned one cannot even say whose it is. A nameless one says that it has no ID, as R's NA does.
SOUND, FAULTY, UNOWNED, NAMELESS = 0, 1, 2, 3
_TEXT = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True)
class BadCell:
    """One that keeps its run out. It is reported once we know whether another file has that run."""

    source: int
    line: int
    message: str


def without_summary_rows(table: Table, sources: Sequence[Source], problems: Problems) -> Table:
    """Such as a Total under the last trial."""
    while len(table) > 1:
        is_last = np.diff(table.sources, append=-1) != 0
        lasts = np.flatnonzero(is_last & (np.diff(table.sources, prepend=-1) == 0))
        found = [
            row for row, text in zip(lasts, table.first_texts(lasts), strict=True) if SUMMARY_LABEL.fullmatch(text)
        ]
        if not found:
            break
        for row in found:
            line, path = int(table.lines[row]), sources[table.sources[row]].path
            problems.add("warning", path, f"Row {line} is a spreadsheet's summary, not a trial.", line)
        table = table.where(~np.isin(np.arange(len(table)), found))
    return table


def by_source(of_source: Array, rows: Array) -> Iterator[tuple[int, Array]]:
    """These rows, file by file."""
    rows = rows[np.argsort(of_source[rows], kind="stable")]
    for own in np.split(rows, np.flatnonzero(np.diff(of_source[rows])) + 1) if len(rows) else ():
        yield int(of_source[own[0]]), own


def validated(
    table: Table, columns: Sequence[Column], sources: Sequence[Source], problems: Problems
) -> tuple[dict[str, pa.Array], list[BadCell]]:
    """Every declared column's values, with each row's `_source`, `_row` and `_state`."""
    converted, state, bad_cells = convert(table, columns, lenient=True), np.full(len(table), SOUND, np.int8), []
    for faults in converted.faults:
        is_vital = faults.column is None or faults.column.role != "extra"
        if is_vital:
            is_identity = faults.column is None or faults.column.name in IDENTITY
            state[faults.rows] = np.maximum(state[faults.rows], UNOWNED if is_identity else FAULTY)
        for source, rows in by_source(table.sources, faults.rows):
            if is_vital:
                bad_cells += first_bad_cells(source, rows, table.lines, faults.message)
            else:
                outcome = f"{len(rows)} such cell(s) were left empty; scores do not use this column."
                message = f"{faults.message(rows[0])} {outcome}"
                problems.add("warning", sources[source].path, message, int(table.lines[rows[0]]))

    values = converted.values
    values["participant"] = restored(values["participant"], table.sources, sources, problems)
    values |= without_na_labels(values)
    nameless = rows_without_an_id(values, table.sources, sources)
    nameless = nameless[state[nameless] < UNOWNED]
    state[nameless] = NAMELESS

    def no_id(row: int) -> str:
        cell = values["participant"][row].as_py()
        return f"Row {table.lines[row]}, column participant: '{cell}' stands for no ID. If it is one, add a digit."

    for source, rows in by_source(table.sources, nameless):
        bad_cells += first_bad_cells(source, rows, table.lines, no_id)
    for name in {"session", "run"} - values.keys():
        files, of_row = np.unique(table.sources, return_inverse=True)
        from_names = [getattr(sources[index].named, name, None) for index in files]
        values[name] = pa.array(from_names, pa.float64()).take(of_row)
    for column in columns:
        if column.name not in values:
            values[column.name] = pa.nulls(len(table), _TEXT if column.kind is str else pa.float64())
    return values | {"_source": table.sources, "_row": table.lines, "_state": state}, bad_cells


def first_bad_cells(source: int, rows: Array, lines: Array, message: Callable[[int], str]) -> list[BadCell]:
    cells = [BadCell(source, int(lines[row]), message(row)) for row in rows[:MAX_MESSAGES_PER_FILE]]
    if more := len(rows) - len(cells):
        cells[-1] = replace(cells[-1], message=f"{cells[-1].message} {more} later row(s) have such a fault too.")
    return cells


def lab_values(table: Table, declared: Collection[str]) -> dict[str, pa.Array]:
    """The columns that are not the task's, as text, under names that any statistics program takes."""
    values: dict[str, pa.Array] = {}
    for at, heading in enumerate(table.names[: table.width]):
        if heading in declared or not table.filled(at).any():
            continue
        values[unused_name(LAB + lab_name(table, at, declared), values)] = lab_texts(table, at)
    return values
