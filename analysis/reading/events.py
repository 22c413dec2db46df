"""Reading a run's events file."""

from pathlib import Path

import pandas as pd

from analysis.reading.problems import Problems
from conditions.errors import NumboothError
from conditions.run_format.events import EVENT_COLUMNS
from conditions.run_format.torn_rows import whole_rows
from conditions.tables.cells import convert
from conditions.tables.decoding import read_bytes


def read_events(path: Path, problems: Problems) -> pd.DataFrame:
    names = [column.name for column in EVENT_COLUMNS]
    whole = whole_rows(read_bytes(path), path.name, names)
    if whole.torn_row:
        problems.add("error", path, whole.message, whole.torn_row)
    if missing := [one.name for one in EVENT_COLUMNS if one.role == "needed" and one.name not in whole.table.header]:
        raise NumboothError(f"{path} is not a Numbooth events file: it lacks {', '.join(missing)}.")
    values, faults = convert(whole.table, EVENT_COLUMNS)
    if faults:
        raise NumboothError(f"{path} cannot be used. {faults[0].message}")
    kinds = {column.name: object if column.kind is str else float for column in EVENT_COLUMNS}
    return pd.DataFrame(values).reindex(columns=names).astype(kinds).fillna({"segment": 1})
