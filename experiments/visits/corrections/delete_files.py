"""Deleting all that a data folder holds of one person. Their place in the allocation stays, without a name."""

import shutil
from collections.abc import Collection
from pathlib import Path

from pydantic import BaseModel

from analysis.records import corrections, participants
from analysis.records.files import CORRECTIONS, ROSTER, record_of
from conditions.config.ids import folded
from conditions.tables.disk_calls import delete
from conditions.tables.editing import EditedTable, backup_of
from conditions.tables.writing import draft_of, replace_file
from experiments.booth.saving.live_note import note_path
from experiments.visits.corrections import finding
from experiments.visits.corrections.log import log
from experiments.visits.roster import editing

PLACE = ("arm", "order", "key_mapping", "allocation_stream")


class Deletion(BaseModel):
    participant: str
    place: str  # What stands in for the ID.
    earlier_ids: list[str]
    paths: list[str]  # From the data folder. They were listed to the operator.
    time: str
    reason: str | None

    def describe(self) -> str:
        return f"Deleting the data of {self.participant}"

    def concerns(self, participant: str) -> bool:
        return folded(participant) == folded(self.participant)

    def check(self, out: Path) -> None:
        """Refuses whatever would stop it halfway."""
        for table in finding.records_in(out):
            self._without(table, ()).to_bytes()

    def apply(self, out: Path) -> None:
        for path in (out / name for name in self.paths):
            # The journal is a file in the data folder, so what it names is checked before it is deleted.
            if not path.parent.resolve().is_relative_to(out.resolve()) or path.name == "..":
                continue
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                delete(path)
        delete(note_path(out, self.participant))
        others = finding.known_ids(out)
        reason = self.reason and self._anonymous(self.reason, others)
        entry = corrections.Correction(participant_id=self.place, time=self.time, action="delete", reason=reason)
        log(out, entry)
        for path in (table.path for table in finding.records_in(out)):
            with editing(path):
                replace_file(path, self._without(EditedTable(path, (participants.KEY,)), others).to_bytes())
                for earlier in (backup_of(path), draft_of(path), draft_of(backup_of(path))):
                    delete(earlier)

    def _anonymous(self, text: str, others: Collection[str]) -> str:
        for participant in (self.participant, *self.earlier_ids):
            text = finding.mention_of(participant, others).sub(self.place, text)
        return text

    def _without(self, table: EditedTable, others: Collection[str]) -> EditedTable:
        for row in finding.rows_of(table, self.participant):
            if record_of(table.path) == ROSTER:
                table.clear(row, kept=PLACE)
                table.set(row, participants.KEY, self.place)
                table.set(row, "visits_done", "0")
            else:
                table.remove(row)
        if record_of(table.path) == CORRECTIONS:
            for row in table.rows:
                table.set(row, "reason", self._anonymous(table.get(row, "reason"), others))
                if self.concerns(table.get(row, "detail").removeprefix(corrections.WAS)):
                    table.set(row, "detail", "was an ID that another person had later")
        return table
