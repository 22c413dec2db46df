"""Deleting all that a data folder holds of one participant. Their place in the allocation stays, without a name."""

import shutil
from collections.abc import Collection
from pathlib import Path

from pydantic import BaseModel

from analysis.records import participants
from analysis.records.corrections import EARLIER_ID_PREFIX, Correction
from analysis.records.files import CORRECTIONS, ROSTER, record_of
from conditions.config.ids import folded
from conditions.tables.disk_calls import delete
from conditions.tables.editing import EditedTable, backup_of
from conditions.tables.writing import draft_of, replace_file
from experiments.booth.saving.live_note import note_path
from experiments.visits.corrections import finding
from experiments.visits.corrections.log import log_correction
from experiments.visits.corrections.mentions import mention_pattern
from experiments.visits.roster import editing

ALLOCATION_COLUMNS = ("arm", "order", "key_mapping", "allocation_stream")  # What the roster keeps.


class Deletion(BaseModel):
    """Deletes one participant's data. Its fields are saved in the journal, and each of its steps can be done twice."""

    participant: str
    place: str  # What stands in for the ID from now on.
    earlier_ids: list[str]  # Those that the participant had before a rename.
    paths: list[str]  # Relative to the data folder. They were listed to the operator.
    time: str
    reason: str | None

    def describe(self) -> str:
        """Name the deletion, as the subject of a sentence."""
        return f"Deleting the data of {self.participant}"

    def concerns(self, participant: str) -> bool:
        """Say whether this is the participant whose data are deleted."""
        return folded(participant) == folded(self.participant)

    def check(self, data_folder: Path) -> None:
        """Refuse now whatever would stop the deletion halfway. Nothing is written."""
        for table in finding.records_in(data_folder):
            self._remove_from(table, other_ids=())
            table.to_bytes()  # Refuses a table that could not be saved.

    def apply(self, data_folder: Path) -> None:
        """Delete the files, log the deletion, and take the participant out of the study's records."""
        self._delete_listed_paths(data_folder)
        delete(note_path(data_folder, self.participant))

        other_ids = finding.known_ids(data_folder)
        reason = self.reason
        if reason:
            reason = self._anonymised(reason, other_ids)
        correction = Correction(participant_id=self.place, time=self.time, action="delete", reason=reason)
        log_correction(data_folder, correction)

        for table in finding.records_in(data_folder):
            self._rewrite_record(table.path, other_ids)

    def _delete_listed_paths(self, data_folder: Path) -> None:
        for relative_path in self.paths:
            path = data_folder / relative_path
            # Anyone could have edited the journal, so nothing that it names outside the data folder is deleted.
            is_inside = path.parent.resolve().is_relative_to(data_folder.resolve()) and path.name != ".."
            if not is_inside:
                continue
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                delete(path)

    def _rewrite_record(self, path: Path, other_ids: Collection[str]) -> None:
        with editing(path):
            table = finding.open_record(path)  # Read again under the lock, since a booth may have added to it.
            self._remove_from(table, other_ids)
            replace_file(path, table.to_bytes())  # `save` would keep the old rows in a backup.
            for earlier_version in (backup_of(path), draft_of(path), draft_of(backup_of(path))):
                delete(earlier_version)

    def _remove_from(self, table: EditedTable, other_ids: Collection[str]) -> None:
        """Take the participant out of one of the study's records, in memory."""
        record = record_of(table.path)
        for row in finding.rows_of(table, self.participant):
            if record == ROSTER:
                table.clear(row, kept=ALLOCATION_COLUMNS)
                table.set(row, participants.ID_COLUMN, self.place)
                table.set(row, "visits_done", "0")
            else:
                table.remove(row)
        if record == CORRECTIONS:
            # Other participants' rows can name this one too.
            for row in table.rows:
                table.set(row, "reason", self._anonymised(table.get(row, "reason"), other_ids))
                id_before_rename = table.get(row, "detail").removeprefix(EARLIER_ID_PREFIX)
                if self.concerns(id_before_rename):
                    table.set(row, "detail", "was an ID that another person had later")

    def _anonymised(self, text: str, other_ids: Collection[str]) -> str:
        for participant in (self.participant, *self.earlier_ids):
            text = mention_pattern(participant, other_ids).sub(self.place, text)
        return text
