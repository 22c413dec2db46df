"""The careful way in: a trials file from any program or spreadsheet, with a message for all that was not plain."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from analysis.reading.discovery import Source
from analysis.reading.problems import Problems
from conditions.columns import Column
from conditions.errors import NumboothError
from conditions.run_format.names import RunFiles
from conditions.run_format.torn_rows import whole_rows
from conditions.study.ids import folded
from conditions.tables.cells import convert
from conditions.tables.numerals import readings
from conditions.tables.splitting import Table

MAX_MESSAGES_PER_FILE = 20
_SUMMARY_LABEL = re.compile(r"(grand )?(total|mean|average|summe|gesamt|mittelwert):?", re.IGNORECASE)
_MONTH = "(jan|feb|m[aä]r|apr|ma[yi]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]*"
_SPREADSHEET_BAIT = re.compile(rf"\d+(-\d+)+|\d+e-?\d+|(\d+-?)?{_MONTH}-?\d*|true|false|wahr|falsch", re.IGNORECASE)


def _needed(columns: Sequence[Column]) -> set[str]:
    return {column.name for column in columns if column.role == "needed"}


def _is_needed_number(name: str, columns: Sequence[Column]) -> bool:
    return any(one.name == name and one.role == "needed" and one.kind in (int, float) for one in columns)


def read(
    source: Source, index: int, data: bytes, wanted: Mapping[str, Sequence[Column]], problems: Problems
) -> Iterator[tuple[str, pa.Table]]:
    """A table for each task in the file. `_faulty` marks rows whose run cannot be scored."""
    path = source.path
    whole = whole_rows(data, path.name, {column.name for columns in wanted.values() for column in columns})
    if whole.torn_row:
        problems.add("error", path, whole.message, whole.torn_row)
    table = whole.table
    while len(table.rows) > 1 and _SUMMARY_LABEL.fullmatch(next(filter(None, table.rows[-1]))):
        problems.add(
            "warning", path, f"Row {table.lines[-1]} is a spreadsheet's summary, not a trial.", table.lines[-1]
        )
        table = table.without_last_row()
    parts = _by_task(table, path, wanted)
    if not parts:
        if source.expected:
            raise NumboothError("The file is empty." if not data.strip() else "No task's columns were found in it.")
        problems.add("note", path, "Skipped: not a trials table.")
    elif not table.rows:
        problems.add("warning", path, "It has a header but no trials.")
    elif table.ends_mid_line and any(_is_needed_number(table.header[-1], wanted[task]) for task in parts):
        problems.add(
            "warning",
            path,
            "The last line has no line end, so its last number may be cut short. It was used.",
            table.lines[-1],
        )
    for task, part in parts.items():
        if missing := sorted(_needed(wanted[task]) - set(table.header)):
            problems.add("error", path, f"To be scored as {task} it needs the column(s) {', '.join(missing)}.")
        elif part.rows:
            yield task, _typed(part, wanted[task], path, index, problems)


def _by_task(table: Table, path: Path, wanted: Mapping[str, Sequence[Column]]) -> dict[str, Table]:
    header, named = set(table.header), RunFiles.of(path)
    lacking = {task: len(_needed(wanted[task]) - header) for task in wanted}
    fitting = [task for task in wanted if not lacking[task]]
    if path.name.startswith("sub-") and path.stem.endswith(("_events", "_beh")):
        return {}
    if named and named.task not in wanted and "run_id" in header:
        raise NumboothError(
            f"There is no task '{named.task}' here. For a lab's own task, work inside its study folder or name its "
            "study file with --study."
        )
    # A task that needs only some of another's columns fits all of that one's files too.
    fitting = [one for one in fitting if not any(_needed(wanted[one]) < _needed(wanted[other]) for other in fitting)]
    if named and named.task in wanted and (not lacking[named.task] or not fitting):
        fitting = [named.task] if header & _needed(wanted[named.task]) else []
    elif not fitting and min(lacking.values()) == 1:
        fitting = [min(lacking, key=lacking.__getitem__)]
    if "task" not in header or not table.rows or not (fitting or "run_id" in header):
        said = [""] * len(table.rows)
    else:
        at = table.header.index("task")
        said = [row[at].casefold() if at < len(row) else "" for row in table.rows]
    if len(fitting) > 1 and not all(task in wanted for task in said):
        raise NumboothError(f"Its columns fit {' and '.join(fitting)}. Say which on every row, in a task column.")
    tasks = [task if task in wanted else next(iter(fitting), "") for task in said]
    parts = {}
    for task in [task for task in wanted if task in tasks] or fitting[:1]:
        kept = [at for at, own in enumerate(tasks) if own == task]
        parts[task] = replace(table, rows=[table.rows[at] for at in kept], lines=[table.lines[at] for at in kept])
    return parts


def _typed(table: Table, columns: Sequence[Column], path: Path, index: int, problems: Problems) -> pa.Table:
    def lenient(column: Column) -> Column:
        """An optional column may be absent, and one with nothing in it counts as absent."""
        at = table.header.index(column.name)
        unused = column.role == "extra" or (
            column.role == "used" and not any(row[at : at + 1] != [""] for row in table.rows if at < len(row))
        )
        return replace(column, may_be_empty=True) if unused else column

    values, faults = convert(table, [lenient(column) for column in columns if column.name in table.header])
    fatal = [fault for fault in faults if fault.column.role != "extra"]
    for fault in fatal[:MAX_MESSAGES_PER_FILE]:
        problems.add("error", path, f"{fault.message} Its run was left out.", table.lines[fault.index])
    if len(fatal) > MAX_MESSAGES_PER_FILE:
        problems.add("error", path, f"{len(fatal) - MAX_MESSAGES_PER_FILE} more cells cannot be read.")
    counts = Counter(fault.column for fault in faults if fault.column.role == "extra")
    for column, count in counts.items():
        first = next(fault for fault in faults if fault.column == column)
        message = f"{first.message} {count} such cell(s) were left empty; scores do not use this column."
        problems.add("warning", path, message, table.lines[first.index])

    values["participant"] = _restored(values["participant"], path, problems)
    size, bad = len(table.rows), {fault.index for fault in fatal}
    for fault in fatal:
        # A row that cannot say whose it is spoils the run above it, instead of making one of its own.
        if fault.column.name in ("participant", "session", "run") and fault.index:
            cells = values[fault.column.name]
            cells[fault.index] = cells[fault.index] or cells[fault.index - 1]
    if named := RunFiles.of(path):
        values = {"session": [named.session] * size, "run": [named.run] * size} | values
    arrays = {
        column.name: pa.array(cells, pa.string())
        if column.kind is str
        else pa.array([None if cell is None else float(cell) for cell in cells], pa.float64())
        for column in columns
        for cells in [values.get(column.name, [None] * size)]
    }
    marks = {
        "_source": [index] * size,
        "_row": table.lines,
        "_faulty": [int(at in bad) for at in range(size)],
    }
    return pa.table(arrays | {name: pa.array(cells, pa.int64()) for name, cells in marks.items()})


def _restored(ids: list[str | None], path: Path, problems: Problems) -> list[str | None]:
    """IDs that a spreadsheet made into numbers, dates or question marks, put back from the file's name."""
    named, distinct = RunFiles.of(path), set(filter(None, ids))
    if not named:
        return ids
    true_id, mangled = named.participant, set()
    for cell in sorted(distinct):
        if (folded(cell) == folded(true_id) and not _SPREADSHEET_BAIT.fullmatch(true_id)) or cell == true_id:
            continue
        if true_id.isascii() and true_id.isdigit():
            tolerance = 0.01 if "e" in cell.lower() else 1e-14
            is_mangled = any(math.isclose(value, int(true_id), rel_tol=tolerance) for value in readings(cell).values())
            is_mangled |= len(true_id) > 15 and cell[:1] == true_id.lstrip("0")[:1]
        else:
            is_mangled = len(distinct) == 1 and bool(_SPREADSHEET_BAIT.fullmatch(true_id) or not true_id.isascii())
        if is_mangled:
            mangled.add(cell)
            problems.add("warning", path, f"The ID '{cell}' was restored to '{true_id}' from the file's name.")
        elif len(distinct) == 1:
            problems.add("warning", path, f"The file is named for '{true_id}' but holds '{cell}', which was used.")
    return [true_id if cell in mangled else cell for cell in ids]
