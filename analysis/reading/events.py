"""Reading a run's events file."""

from pathlib import Path

import pandas as pd

from analysis.records.problems import Problems
from analysis.records.run_format.events import EVENT_COLUMNS
from analysis.records.run_format.torn_rows import torn_message, whole_tables
from conditions.errors import NumboothError
from conditions.tables.reading import checked_values, expected_headings, naming_the_file


def read_events(path: Path, problems: Problems) -> pd.DataFrame:
    """Return a run's events, with every one of `EVENT_COLUMNS`. A torn last row is reported and left out."""
    tables, torn_line = whole_tables(path, expected_headings(EVENT_COLUMNS))
    if torn_line:
        problems.add("error", path, torn_message(torn_line), torn_line)
    needed = [column for column in EVENT_COLUMNS if column.role == "needed"]
    with naming_the_file(path):
        if not all(column.name in tables[0].names for column in needed):
            raise NumboothError("It is not a Numbooth events file, whose name ends in _events.csv.")
        events = pd.concat([pd.DataFrame(checked_values(table, EVENT_COLUMNS, needed)) for table in tables])

    dtypes = {column.name: object if column.kind is str else float for column in EVENT_COLUMNS}
    events = events.reindex(columns=list(dtypes)).astype(dtypes)
    return events.fillna({"segment": 1}).reset_index(drop=True)
