"""A lab's own list of participants, such as participants.xlsx. It is only read, beside participants.tsv."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from analysis.records.run_format.names import PREFIX
from conditions.config.ids import folded
from conditions.errors import NumboothError
from conditions.tables.reading import naming_the_file, read_tables
from conditions.tables.table import SUMMARY_LABEL, Table

FILE_NAMES = tuple(f"participants.{suffix}" for suffix in ("xlsx", "xlsm", "xls", "ods", "csv"))
ID_NAMES = ("participant_id", "participant", "subject_id", "subject", "id")  # The first that a list has holds its IDs.
_EXPECTED = (*ID_NAMES, "age", "sex", "handedness", "group")
_SIGNS_OF_TRIALS = {"trial", "rt_ms", "rt", "response", "correct", "presented", "estimate", "pressed"}


def is_labs_list(path: Path) -> bool:
    """Say whether a file is such a list. A table of all participants' trials may have the same name."""
    if path.name.lower() not in FILE_NAMES:
        return False
    try:
        first_table, *_ = read_tables(path, _EXPECTED)
    except NumboothError:
        return True  # `read_labs_list` says what is wrong with it.
    if not _SIGNS_OF_TRIALS.isdisjoint(first_table.names):
        return False
    ids = _ids_in(first_table)
    return 2 * len(set(ids)) > len(ids) or not ids


def labs_lists_in(folder: Path) -> list[Path]:
    """List the lab's own lists of participants in a folder."""
    return [path for path in sorted(folder.glob("[Pp]articipants.*")) if is_labs_list(path)]


def read_labs_list(path: Path) -> tuple[Table, list[str]]:
    """Return a list's rows without the column of IDs, and each row's ID. Refuse a row with no ID, or another's."""
    table, *later_tables = read_tables(path, _EXPECTED)
    with naming_the_file(path):
        if later_tables:
            raise NumboothError("It has a second row of headings. Merge the two tables.")
        id_name = _id_name_in(table)
        if not id_name:
            raise NumboothError(f"Call its column of IDs {ID_NAMES[0]}.")
        is_summary = [bool(SUMMARY_LABEL.fullmatch(text)) for text in table.first_texts(np.arange(len(table)))]
        table = table.where(~np.array(is_summary, dtype=bool))
        ids = _ids_in(table)
        line_by_id: dict[str, int] = {}
        for line, participant in zip(table.lines.tolist(), ids, strict=True):
            if not participant:
                raise NumboothError(f"Row {line} has no ID. Give it one, or remove it.")
            first_line = line_by_id.setdefault(folded(participant), line)
            if first_line != line:
                raise NumboothError(f"It has {participant} in rows {first_line} and {line}. Merge them.")
    others = [index for index, name in enumerate(table.names) if name != id_name]
    headings = [table.headings[index] for index in others]
    return replace(table, headings=headings, columns=[table.columns[index] for index in others]), ids


def _id_name_in(table: Table) -> str | None:
    return next((name for name in ID_NAMES if name in table.names), None)


def _ids_in(table: Table) -> list[str]:
    id_name = _id_name_in(table)
    return [text.removeprefix(PREFIX) for text in table.texts(id_name)] if id_name else []
