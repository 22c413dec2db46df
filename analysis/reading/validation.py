"""The one check that every table of trials goes through, whatever file it came from."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from analysis.reading.bad_cells import FAULTY, NAMELESS, SOUND, UNOWNED, BadCell, first_bad_cells, rows_by_source
from analysis.reading.discovery import Source
from analysis.reading.identity import IDENTITY
from analysis.reading.mangled_ids import restore_ids
from analysis.reading.missing_labels import rows_without_an_id, without_na_labels
from analysis.records.problems import Problems
from conditions.columns import Column
from conditions.tables.cells import Faults, convert
from conditions.tables.lab_columns import carried_name, carried_texts
from conditions.tables.table import SUMMARY_LABEL, Array, Table, unused_name

LAB_PREFIX = "lab:"  # In front of each carried column's name until it is written, so that no scorer can meet one.
_TEXT_TYPE = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True)
class CheckedTable:
    """Holds what the check made of a table."""

    values: dict[str, pa.Array]  # Of every declared column. One that the table lacks is all null.
    states: Array  # Of each row.
    bad_cells: list[BadCell]


def without_summary_rows(table: Table, sources: Sequence[Source], problems: Problems) -> Table:
    """Remove rows such as a Total from the end of each file, with a warning. A file's only row always stays."""
    while len(table) > 1:  # A Mean may stand under the Total.
        is_first_of_file = np.diff(table.sources, prepend=-1) != 0
        is_last_of_file = np.diff(table.sources, append=-1) != 0
        last_rows = np.flatnonzero(is_last_of_file & ~is_first_of_file)
        is_summary = np.zeros(len(table), dtype=bool)
        for row, label in zip(last_rows, table.first_texts(last_rows), strict=True):
            if SUMMARY_LABEL.fullmatch(label):
                is_summary[row] = True
                line = int(table.lines[row])
                path = sources[table.sources[row]].path
                problems.add("warning", path, f"Row {line} is a spreadsheet's summary, not a trial.", line)
        if not is_summary.any():
            break
        table = table.where(~is_summary)
    return table


def check_table(table: Table, columns: Sequence[Column], sources: Sequence[Source], problems: Problems) -> CheckedTable:
    """Convert a table's cells, repair what a spreadsheet or R did to its IDs, and give each row its state."""
    converted = convert(table, columns, lenient=True)
    states = np.full(len(table), SOUND, np.int8)
    bad_cells = []
    for faults in converted.faults:
        state = _state_of_rows_with(faults)
        if state == SOUND:
            _warn_of_emptied_cells(faults, sources, problems)
        else:
            states[faults.rows] = np.maximum(states[faults.rows], state)
            bad_cells += first_bad_cells(faults.rows, table.sources, table.lines, faults.message)

    values = dict(converted.values)
    values["participant"] = restore_ids(values["participant"], table.sources, sources, problems)
    values |= without_na_labels(values)

    nameless_rows = rows_without_an_id(values["participant"], table.sources, sources)
    nameless_rows = nameless_rows[states[nameless_rows] < UNOWNED]
    states[nameless_rows] = NAMELESS
    bad_cells += _cells_without_an_id(nameless_rows, values["participant"], table)

    for name in ("session", "run"):
        if name not in values:
            values[name] = _numbers_from_file_names(name, table, sources)
    for column in columns:
        if column.name not in values:
            values[column.name] = pa.nulls(len(table), _TEXT_TYPE if column.kind is str else pa.float64())
    return CheckedTable(values, states, bad_cells)


def with_map_faults(checked: CheckedTable, table: Table, map_faults: Mapping[int, str]) -> CheckedTable:
    """Mark the rows that a map could not convert as faulty. `map_faults` has a message for each row's number."""
    rows = np.flatnonzero(np.isin(table.lines, list(map_faults)))
    if not len(rows):
        return checked
    states = checked.states.copy()
    states[rows] = np.maximum(states[rows], FAULTY)
    # The check's own complaints about the same rows would only follow from the map's.
    bad_cells = [cell for cell in checked.bad_cells if cell.line not in map_faults]
    bad_cells += first_bad_cells(rows, table.sources, table.lines, lambda row: map_faults[table.lines[row]])
    return CheckedTable(checked.values, states, bad_cells)


def carried_values(table: Table, declared_names: Collection[str]) -> dict[str, pa.Array]:
    """Return the columns that are not the task's, as text, under names that any statistics program takes."""
    values: dict[str, pa.Array] = {}
    for index, name in enumerate(table.names[: table.width]):
        if name not in declared_names and table.filled(index).any():
            new_name = unused_name(LAB_PREFIX + carried_name(table, index, declared_names), values)
            values[new_name] = carried_texts(table, index)
    return values


def _state_of_rows_with(faults: Faults) -> int:
    if faults.column is None:  # The row is too long, so any of its cells may have been shifted.
        return UNOWNED
    if faults.column.role == "extra":
        return SOUND
    return UNOWNED if faults.column.name in IDENTITY else FAULTY


def _warn_of_emptied_cells(faults: Faults, sources: Sequence[Source], problems: Problems) -> None:
    for source, rows in rows_by_source(faults.rows, faults.table.sources):
        outcome = f"{len(rows)} such cell(s) were left empty; scores do not use this column."
        first_line = int(faults.table.lines[rows[0]])
        problems.add("warning", sources[source].path, f"{faults.message(rows[0])} {outcome}", first_line)


def _cells_without_an_id(rows: Array, ids: pa.Array, table: Table) -> list[BadCell]:
    def message_for(row: int) -> str:
        cell = ids[row].as_py()
        return f"Row {table.lines[row]}, column participant: '{cell}' stands for no ID. If it is one, add a digit."

    return first_bad_cells(rows, table.sources, table.lines, message_for)


def _numbers_from_file_names(name: str, table: Table, sources: Sequence[Source]) -> pa.Array:
    """Give each row the "session" or "run" that its file is named after, or null."""
    table_sources, file_of_row = np.unique(table.sources, return_inverse=True)
    numbers = []
    for source in table_sources:
        named_run = sources[source].named_run
        numbers.append(getattr(named_run, name) if named_run else None)
    return pa.array(numbers, pa.float64()).take(file_of_row)
