"""participants.tsv in a data folder: optional details and the operator's notes."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from pathlib import Path

from analysis.records.files import PARTICIPANTS, versions_of
from analysis.records.problems import Problems
from analysis.records.run_format.names import PREFIX
from conditions.config.ids import folded, lookalikes
from conditions.errors import NumboothError
from conditions.tables.editing import EditedTable, Row
from conditions.tables.table import unused_name
from conditions.tables.writing import unescaped

KEY = "participant_id"  # As sub-ID, which no spreadsheet takes for a number.
DETAILS = {
    "age": "Age in years.",
    "sex": "Sex, as the participant gave it.",
    "handedness": "Handedness, as the participant gave it.",
    "language_of_schooling": "The language in which the participant learnt arithmetic.",
    "notes": "The operator's notes.",
}
MISSING = "n/a"
NOTES = re.compile(r"notes(_\d+)?")  # These columns can name people.


def open_participants(path: Path) -> tuple[EditedTable, dict[str, Row]]:
    """The file, and its rows by folded ID."""
    table = EditedTable(path, (KEY, *DETAILS), MISSING)
    return table, rows_by_id(table)


def rows_by_id(table: EditedTable) -> dict[str, Row]:
    """Of the participants file or the roster."""
    rows: dict[str, Row] = {}
    for row in table.rows:
        participant = table.get(row, KEY).removeprefix(PREFIX)
        if not participant:
            raise NumboothError(f"{table.path} cannot be used. Row {row.line} has no {KEY}. Give it one, or remove it.")
        if (first := rows.setdefault(folded(participant), row)) is not row:
            raise NumboothError(f"{table.path} has {participant} in rows {first.line} and {row.line}. Merge them.")
    return rows


def read_participants(path: Path, ids: Collection[str], problems: Problems) -> dict[str, dict[str, str]]:
    """These people's details, with every column that the lab has added."""
    file, rows = open_participants(path)
    table, columns = file.table(), dict[str, list[str]]()
    for at, name in enumerate(table.names):
        if name != KEY and (name or table.filled(at).any()):
            name = unused_name(unescaped(name) or f"column_{at + 1}", columns)
            columns[name] = [unescaped(text) or MISSING for text in table.texts(at)]
    if not file.encoding.startswith("utf"):
        message = f"It is not UTF-8, and was read as {file.encoding}. If its letters come out wrong, save it as UTF-8."
        problems.add("warning", file.path, message)
    places = {participant: at for at, participant in enumerate(rows)}
    for participant in ids:
        if folded(participant) not in places and (like := lookalikes(participant, places)):
            message = f"It has no row for {participant}. If row {rows[like[0]].line} is, write {PREFIX}{participant}."
            problems.add("warning", file.path, message, rows[like[0]].line)
    known = [participant for participant in ids if folded(participant) in places]
    return {one: {name: texts[places[folded(one)]] for name, texts in columns.items()} for one in known}


def details_in(folders: Mapping[Path, Collection[str]], problems: Problems) -> dict[str, dict[str, str]]:
    """Join the participants files of every folder that has a person's runs, and any copies of those files."""
    details: dict[str, dict[str, str]] = defaultdict(dict)
    files = {path: ids for folder, ids in folders.items() for path in versions_of(PARTICIPANTS, folder)}
    for path, ids in files.items():
        for participant, own in read_participants(path, ids, problems).items():
            for name, value in own.items():
                if details[participant].get(name, MISSING) == MISSING:
                    details[participant][name] = value
                elif value not in (MISSING, used := details[participant][name]):
                    message = f"It gives {participant}'s {name} as '{value}'. Another gives '{used}', which was used."
                    problems.add("warning", path, message)
    return details
