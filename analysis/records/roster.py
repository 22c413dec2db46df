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
from conditions.tables.reading import naming_the_file, rows_of

# What replaces the ID of a participant whose data were deleted begins like this, as no ID can. A few random characters
# follow, so that booths differ.
ANONYMOUS = "(withdrawn "


@dataclass(frozen=True)
class RosterEntry:
    """One row of the roster: a participant's place in the study, and how far they have got."""

    participant_id: str = column("sub-ID.", "needed")
    arm: str = column("Study arm.")
    order: int = column("The row of the Latin square.", minimum=1)
    key_mapping: str = column("For steps whose key_mapping is counterbalanced.", levels=KEY_MAPPINGS)
    visits_done: int = column("The last visit completed, wherever its data are now.", minimum=0)
    allocation_stream: str | None = column("The booth whose sequence this place is from.", default=None, since=3)
    stratum: str | None = column("What the study is stratified by, as it was at the allocation.", default=None, since=3)

    @property
    def is_anonymous(self) -> bool:
        """Whether the row is all that is left of a participant whose data were deleted."""
        return self.participant_id.startswith(ANONYMOUS)

    @property
    def participant(self) -> str:
        """The ID, without "sub-"."""
        return self.participant_id.removeprefix(PREFIX)


def open_roster(path: Path) -> tuple[EditedTable, dict[str, tuple[Row, RosterEntry]]]:
    """Open a roster for reading or editing. Return the file, and each participant's row and place by folded ID."""
    original_headings = tuple(
        roster_column.name for roster_column in columns_of(RosterEntry) if roster_column.since == 1
    )
    file = EditedTable(path, original_headings)
    rows = participants.rows_by_id(file)
    table = file.table()
    with naming_the_file(file.path):
        # Columns without a heading at the right are cut off, so that a remark beside the table does no harm.
        table = replace(table, headings=table.headings[: table.width], columns=table.columns[: table.width])
        entries_by_line = rows_of([table], RosterEntry)
    return file, {folded_id: (row, entries_by_line[row.line]) for folded_id, row in rows.items()}


def read_roster(out: Path) -> dict[str, RosterEntry]:
    """Read each participant's place in the data folder `out`, by folded ID. Arms are named as the file has them."""
    _, places = open_roster(out / ROSTER)
    return {folded_id: entry for folded_id, (_, entry) in places.items()}


def refuse_a_forked_roster(out: Path) -> None:
    """Stop where a copy of the roster has something that the roster lacks, since a place could be given out twice.

    `out` is the data folder. Rosters are not joined unasked, because labs also remove rows on purpose and keep old
    copies.
    """
    for copy in versions_of(ROSTER, out):
        if copy.name == ROSTER:
            continue
        roster = read_roster(out)
        _, places_in_copy = open_roster(copy)
        rows_only_in_copy = []
        for folded_id, (row, entry) in places_in_copy.items():
            if folded_id not in roster or entry.visits_done > roster[folded_id].visits_done:
                rows_only_in_copy.append(f"{row.line} ({entry.participant})")
        if rows_only_in_copy:
            raise NumboothError(
                f"{copy} is a second roster, as OneDrive or Dropbox leaves when two computers change one file. To join "
                f"them, copy its row(s) {in_words(rows_only_in_copy)} into {ROSTER}, in place of any row with the same "
                "ID, and then delete the copy. If it is only an old backup, move it out of the data folder."
            )
