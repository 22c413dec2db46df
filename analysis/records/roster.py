"""roster.tsv in a data folder: each participant's place in the study."""

from dataclasses import dataclass, replace
from pathlib import Path

from analysis.records import participants
from analysis.records.files import ROSTER, versions_of
from analysis.records.run_format.names import PREFIX
from conditions.columns import column, columns_of
from conditions.errors import NumboothError, in_words
from conditions.study.allocation import KEY_MAPPINGS
from conditions.tables.editing import EditedTable, Row
from conditions.tables.reading import naming, rows_of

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


def open_roster(path: Path) -> tuple[EditedTable, dict[str, tuple[Row, Entry]]]:
    """Give the file, and each person's row and place by their folded ID."""
    file = EditedTable(path, tuple(column.name for column in columns_of(Entry) if column.since == 1))
    rows, table = participants.rows_by_id(file), file.table()
    with naming(file.path):
        # A remark to the right of the table shifts nothing here.
        entries = rows_of(
            [replace(table, headings=table.headings[: table.width], columns=table.columns[: table.width])], Entry
        )
    return file, {participant: (row, entries[row.line]) for participant, row in rows.items()}


def read_roster(out: Path) -> dict[str, Entry]:
    """Read each person's place by their folded ID, with the arms named as the file has them."""
    return {participant: entry for participant, (_, entry) in open_roster(out / ROSTER)[1].items()}


def refuse_a_forked_roster(out: Path) -> None:
    """Stop where a copy of the roster has something that the roster lacks, since a place could be given out twice.

    Rosters are not joined unasked, because labs also remove rows on purpose and keep old copies.
    """
    for copy in versions_of(ROSTER, out):
        if copy.name == ROSTER:
            continue
        roster = read_roster(out)
        only_there = [
            f"{row.line} ({entry.participant})"
            for participant, (row, entry) in open_roster(copy)[1].items()
            if participant not in roster or entry.visits_done > roster[participant].visits_done
        ]
        if only_there:
            raise NumboothError(
                f"{copy} is a second roster, as OneDrive or Dropbox leaves when two computers change one file. To join "
                f"them, copy its row(s) {in_words(only_there)} into {ROSTER}, in place of any row with the same ID, "
                "and then delete the copy. If it is only an old backup, move it out of the data folder."
            )
