"""participants.tsv in a data folder: optional details and the operator's notes."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from analysis.records.files import PARTICIPANTS, versions_of
from analysis.records.labs_list import labs_lists_in, read_labs_list
from analysis.records.problems import Problems
from analysis.records.run_format.names import PREFIX
from conditions.config.ids import folded, lookalikes
from conditions.errors import NumboothError
from conditions.tables.editing import EditedTable, Row
from conditions.tables.table import Table, unused_name
from conditions.tables.writing import unescaped

ID_COLUMN = "participant_id"  # The column that holds the ID, as sub-ID, which no spreadsheet takes for a number.
DETAILS = {
    "age": "Age in years.",
    "sex": "Sex, as the participant gave it.",
    "handedness": "Handedness, as the participant gave it.",
    "language_of_schooling": "The language in which the participant learnt arithmetic.",
    "notes": "The operator's notes.",
}
# The levels that BIDS has, with how people type it in the languages that we ship.
LEVELS: dict[str, dict[str, tuple[str, ...]]] = {
    "sex": {
        "female": ("f", "w", "woman", "girl", "weiblich", "frau"),
        "male": ("m", "man", "boy", "männlich", "mann"),
        "other": ("o", "d", "x", "diverse", "divers", "non-binary", "nonbinary", "intersex"),
    },
    "handedness": {
        "right": ("r", "right-handed", "right handed", "rechts", "rechtshändig"),
        "left": ("l", "left-handed", "left handed", "links", "linkshändig"),
        "ambidextrous": ("a", "both", "mixed", "beide", "beidhändig"),
    },
}
MISSING = "n/a"
NOTES = re.compile(r"notes(_\d+)?")  # The names of the columns of notes, which can name people.


def level_meant(column: str, word: str) -> str | None:
    """Return the level of LEVELS that a word in lower case stands for, or None."""
    for level, spellings in LEVELS.get(column, {}).items():
        if word == level or word in spellings:
            return level
    return None


def open_participants(path: Path) -> tuple[EditedTable, dict[str, Row]]:
    """Open participants.tsv for reading or editing. Return the file, and its rows by folded ID."""
    file = EditedTable(path, (ID_COLUMN, *DETAILS), MISSING)
    return file, rows_by_id(file)


def rows_by_id(file: EditedTable) -> dict[str, Row]:
    """Return the rows of participants.tsv or roster.tsv by folded ID. Refuse a row with no ID, or with another's."""
    rows: dict[str, Row] = {}
    for row in file.rows:
        participant = file.get(row, ID_COLUMN).removeprefix(PREFIX)
        if not participant:
            raise NumboothError(
                f"{file.path} cannot be used. Row {row.line} has no {ID_COLUMN}. Give it one, or remove it."
            )
        folded_id = folded(participant)
        if folded_id in rows:
            first_line = rows[folded_id].line
            raise NumboothError(f"{file.path} has {participant} in rows {first_line} and {row.line}. Merge them.")
        rows[folded_id] = row
    return rows


def details_in(folders: Mapping[Path, Collection[str]], problems: Problems) -> dict[str, dict[str, str]]:
    """Return each participant's details by column, joined from several participants files and any copies of them.

    `folders` gives the IDs that have runs in each data folder. Where two copies of participants.tsv disagree, the
    first is used. Where a lab's own list disagrees with another file, neither is.
    """
    ids_by_file = {}
    for folder, ids in folders.items():
        for path in (*versions_of(PARTICIPANTS, folder), *labs_lists_in(folder)):
            ids_by_file[path] = ids

    details: dict[str, dict[str, str]] = defaultdict(dict)
    file_by_detail: dict[tuple[str, str], Path] = {}
    in_dispute = []
    for path, ids in ids_by_file.items():
        for participant, cells in _read_details(path, ids, problems).items():
            for name, value in cells.items():
                earlier = details[participant].get(name, MISSING)
                if earlier == MISSING:
                    details[participant][name] = value
                    file_by_detail[participant, name] = path
                elif value not in (MISSING, earlier):
                    other = file_by_detail[participant, name]
                    both = f"It gives {participant}'s {name} as '{value}', and {other} gives '{earlier}'"
                    if path.suffix == other.suffix == ".tsv":
                        problems.add("warning", path, f"{both}, which was used.")
                    elif value.casefold() != earlier.casefold():
                        problems.add("error", path, f"{both}. Neither was used. Correct one of them.")
                        in_dispute.append((participant, name))
    for participant, name in in_dispute:
        details[participant][name] = MISSING
    return details


def listed_by_the_lab(folder: Path) -> dict[str, dict[str, str]]:
    """Return the details in a data folder's own lists of participants, by each ID as it is written there."""
    details = {}
    for path in labs_lists_in(folder):
        table, ids = read_labs_list(path)
        columns = _detail_columns(table)
        for index, participant in enumerate(ids):
            details[participant] = {name: cells[index] for name, cells in columns.items()}
    return details


def _read_details(path: Path, ids: Collection[str], problems: Problems) -> dict[str, dict[str, str]]:
    """Read these participants' details from one file, with every column that the lab has added."""
    if path.suffix == ".tsv":
        file, rows = open_participants(path)
        table = file.table()
        listed_ids = list(rows)
        if not file.encoding.startswith("utf"):
            message = (
                f"It is not UTF-8, and was read as {file.encoding}. If its letters come out wrong, save it as UTF-8."
            )
            problems.add("warning", path, message)
    else:
        table, listed_ids = read_labs_list(path)
    columns = _detail_columns(table)

    row_indexes = {folded(participant): index for index, participant in enumerate(listed_ids)}
    details = {}
    for participant in ids:
        index = row_indexes.get(folded(participant))
        if index is not None:
            details[participant] = {name: cells[index] for name, cells in columns.items()}
            continue
        similar_ids = lookalikes(participant, row_indexes)
        if similar_ids:
            line = int(table.lines[row_indexes[similar_ids[0]]])
            message = f"It has no row for {participant}. If row {line} is, write {PREFIX}{participant}."
            problems.add("warning", path, message, line)
    return details


def _detail_columns(table: Table) -> dict[str, list[str]]:
    """Return the cells of each column but the ID's. A column with no heading, or another's heading, gets a name."""
    columns: dict[str, list[str]] = {}
    for index, heading in enumerate(table.names):
        if heading != ID_COLUMN and (heading or table.filled(index).any()):
            name = unused_name(unescaped(heading) or f"column_{index + 1}", columns)
            columns[name] = [unescaped(text) or MISSING for text in table.texts(index)]
    return columns
