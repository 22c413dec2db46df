"""participants.tsv in a data folder: optional details and the operator's notes."""

from pathlib import Path

from conditions.columns import Column
from conditions.errors import NumboothError
from conditions.tables.cells import convert
from conditions.tables.decoding import read_bytes
from conditions.tables.splitting import parse_table

FILE_NAME = "participants.tsv"
KEY = "participant_id"  # As sub-ID, which no spreadsheet takes for a number.
DETAILS = {
    "age": "Age in years.",
    "sex": "Sex, as the participant gave it.",
    "handedness": "Handedness, as the participant gave it.",
    "language_of_schooling": "The language in which the participant learnt arithmetic.",
    "notes": "The operator's notes.",
}
MISSING = "n/a"


def read_participants(folder: Path) -> dict[str, dict[str, str]]:
    """Each ID's details, including any columns that the lab has added."""
    path = folder / FILE_NAME
    if not path.exists():
        return {}
    table = parse_table(read_bytes(path), str(path), [KEY, *DETAILS])
    if KEY not in table.header:
        raise NumboothError(f"{path} lacks the column {KEY}.")
    values, faults = convert(table, [Column(name, str, "", may_be_empty=name != KEY) for name in table.header if name])
    if faults:
        raise NumboothError(f"{path} cannot be used. {faults[0].message}")
    ids = [str(cell).removeprefix("sub-") for cell in values.pop(KEY)]
    if twice := next((one for one in ids if ids.count(one) > 1), None):
        raise NumboothError(f"{path} has two rows for {twice}. Merge them.")
    return {one: {name: cells[at] or MISSING for name, cells in values.items()} for at, one in enumerate(ids)}
