"""roster.tsv in a data folder: each participant's place in the study."""

from dataclasses import dataclass, replace
from pathlib import Path

from analysis.reading import participants
from conditions.columns import column, columns_of
from conditions.run_format.names import PREFIX
from conditions.study.allocation import KEY_MAPPINGS
from conditions.tables.editing import EditedTable, Row
from conditions.tables.reading import naming, rows_of

FILE_NAME = "roster.tsv"
ANONYMOUS = "(withdrawn "  # And then a few random characters, so that booths differ. No ID can begin so.


@dataclass(frozen=True)
class Entry:
    participant_id: str = column("sub-ID.", "needed")
    arm: str = column("Study arm.")
    order: int = column("The row of the Latin square.", minimum=1)
    key_mapping: str = column("For steps whose key_mapping is counterbalanced.", levels=KEY_MAPPINGS)
    visits_done: int = column("The last visit completed, wherever its data are now.", minimum=0)
    allocation_stream: str | None = column("The booth whose sequence this place is from.", default=None, since=3)

    @property
    def is_anonymous(self) -> bool:
        """Whether it is all that is left of someone whose data were deleted."""
        return self.participant_id.startswith(ANONYMOUS)

    @property
    def participant(self) -> str:
        return self.participant_id.removeprefix(PREFIX)


def open_roster(out: Path) -> tuple[EditedTable, dict[str, tuple[Row, Entry]]]:
    file = EditedTable(out / FILE_NAME, tuple(column.name for column in columns_of(Entry) if column.since == 1))
    rows, table = participants.rows_by_id(file), file.table()
    with naming(file.path):
        # A remark to the right of the table shifts nothing here.
        entries = rows_of(
            [replace(table, headings=table.headings[: table.width], columns=table.columns[: table.width])], Entry
        )
    return file, {participant: (row, entries[row.line]) for participant, row in rows.items()}


def read_roster(out: Path) -> dict[str, Entry]:
    return {participant: entry for participant, (_, entry) in open_roster(out)[1].items()}
