"""Giving a participant another ID in every file, and in the names of their files and folders."""

import json
import re
from pathlib import Path

from pydantic import BaseModel

from analysis.records import participants
from analysis.records.corrections import EARLIER_ID_PREFIX, Correction
from analysis.records.files import is_of_a_run, owner_of
from analysis.records.run_format.names import PREFIX, VOICE_FOLDER, is_trials_name, is_voice_name
from analysis.records.run_format.saved_run import refuse_if_in_a_spreadsheet
from analysis.records.run_format.torn_rows import TRIALS_HEADER
from conditions.config.ids import folded
from conditions.errors import NumboothError
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.disk_calls import move
from conditions.tables.editing import EditedTable
from conditions.tables.writing import replace_file
from experiments.visits.corrections import finding
from experiments.visits.corrections.log import log_correction
from experiments.visits.roster import editing

_MOVING = ".moving"  # Ends the temporary name that `_rename` uses.
# The first four cells of a row, in a trials file that is as the booth wrote it.
_START_OF_ROW = re.compile(rb"^(?P<participant>[^,\n]*)(?P<between>,[^,\n]*,[^,\n]*,)(?P<run_id>[^,\n]*)", re.MULTILINE)


class Renaming(BaseModel):
    """Changes one participant's ID. Its fields are saved in the journal, and each of its steps can be done twice."""

    old: str
    new: str
    run_ids: list[str]
    time: str
    reason: str | None

    def describe(self) -> str:
        """Name the renaming, as the subject of a sentence."""
        return f"Renaming {self.old} to {self.new}"

    def concerns(self, participant: str) -> bool:
        """Say whether this is the old or the new ID."""
        return folded(participant) in (folded(self.old), folded(self.new))

    def paths_in(self, data_folder: Path) -> list[Path]:
        """List the files and folders that are named for either ID.

        Some may have the new name already, from a rename by hand or an interrupted one.
        """
        return [path for path in finding.everything_in(data_folder) if self._is_named_for_them(path)]

    def check(self, data_folder: Path) -> None:
        """Refuse now whatever would stop the renaming halfway. Nothing is written."""
        source_by_target: dict[str, Path] = {}
        for path in self.paths_in(data_folder):
            if not is_of_a_run(path):
                continue
            self._new_content(path)  # Refuses a file that could not be rewritten.
            target = folded(str(self._new_folder(path.parent) / self._new_name(path)))
            if target in source_by_target:
                raise NumboothError(
                    f"{source_by_target[target]} and {path} would get the same name. Move one out of the data folder."
                )
            source_by_target[target] = path
            refuse_if_in_a_spreadsheet(path)
        for table in finding.records_in(data_folder):
            self._change_id_in(table)
            table.to_bytes()  # Refuses a table that could not be saved.

    def apply(self, data_folder: Path) -> None:
        """Change the runs' files, then their folders, then the study's records, and log the renaming last."""
        _finish_interrupted_moves(data_folder)
        paths = self.paths_in(data_folder)
        for path in paths:
            if is_of_a_run(path):
                self._change_run_file(path)
        for path in reversed(paths):  # Inner folders move first, while their paths still hold.
            if path.is_dir():
                _move_folder(path, self._new_folder(path))
        for table in finding.records_in(data_folder):
            self._rewrite_record(table.path)
        correction = Correction(
            participant_id=f"{PREFIX}{self.new}",
            time=self.time,
            action="rename",
            reason=self.reason,
            detail=EARLIER_ID_PREFIX + self.old,
            run_ids=" ".join(self.run_ids) or None,
        )
        log_correction(data_folder, correction)

    def _is_named_for_them(self, path: Path) -> bool:
        return self.concerns(owner_of(path) or "")

    def _new_name(self, run_file: Path) -> str:
        end_of_id = run_file.name.rindex("_ses-")
        return f"{PREFIX}{self.new}{run_file.name[end_of_id:]}"

    def _new_folder(self, folder: Path) -> Path:
        if folder.name == VOICE_FOLDER:
            return self._new_folder(folder.parent) / VOICE_FOLDER
        if self._is_named_for_them(folder):
            return folder.with_name(f"{PREFIX}{self.new}")
        return folder

    def _change_run_file(self, path: Path) -> None:
        content = self._new_content(path)
        if content is not None:
            replace_file(path, content)
        new_name = self._new_name(path)
        if path.name != new_name:
            _rename(path, path.with_name(new_name))

    def _rewrite_record(self, path: Path) -> None:
        with editing(path):
            table = finding.open_record(path)  # Read again under the lock, since a booth may have added to it.
            self._change_id_in(table)
            table.save()

    def _change_id_in(self, table: EditedTable) -> None:
        for row in finding.rows_of(table, self.old):
            table.set(row, participants.ID_COLUMN, f"{PREFIX}{self.new}")

    def _new_content(self, run_file: Path) -> bytes | None:
        """Return the content of a run's file with the new ID, or None if nothing in it has to change."""
        if is_voice_name(run_file.name):
            return None
        content = read_bytes(run_file)
        if run_file.suffix == ".json" and "_meta" in run_file.name:
            new_content = self._new_meta(run_file, content)
        elif not is_trials_name(run_file.name):
            return None
        elif content.startswith(TRIALS_HEADER) or run_file.suffix == ".torn":
            new_content = _START_OF_ROW.sub(self._new_start_of_row, content)
        else:
            new_content = self._new_resaved_trials(run_file)
        return None if new_content == content else new_content

    def _new_meta(self, path: Path, content: bytes) -> bytes:
        """Change only the ID in a meta.json. It is read as plain JSON, so that the run keeps its format."""
        try:
            text, _ = decode(content)
            meta = json.loads(text)
            if meta["participant"] == self.new:
                return content
        except (ValueError, LookupError, TypeError):
            raise NumboothError(f"{path} is damaged. Mend it, or move the run out of the data folder.") from None
        meta["participant"] = self.new
        return json.dumps(meta, indent=2, ensure_ascii=False).encode("utf-8") + b"\n"

    def _new_start_of_row(self, cells: re.Match[bytes]) -> bytes:
        participant = cells["participant"].decode("utf-8", "replace")
        run_id = cells["run_id"].decode("utf-8", "replace")
        if not self._is_their_row(participant, run_id):
            return cells.group()
        return self.new.encode("utf-8") + cells["between"] + cells["run_id"]

    def _new_resaved_trials(self, path: Path) -> bytes:
        """Change the ID in a trials file that another program, such as a spreadsheet, has saved in its own way."""
        table = EditedTable(path, ("participant", "run_id"))
        for row in table.rows:
            if self._is_their_row(table.get(row, "participant"), table.get(row, "run_id")):
                table.set(row, "participant", self.new)
        return table.to_bytes()

    def _is_their_row(self, participant: str, run_id: str) -> bool:
        # The run's ID is checked too, since a spreadsheet may have made a number or a date of the participant's.
        return folded(participant) == folded(self.old) or run_id in self.run_ids


def _rename(path: Path, target: Path) -> None:
    """Rename a file or folder, by way of a temporary name if only its letter case changes.

    Some disks that ignore letter case would otherwise ignore the rename.
    """
    if folded(path.name) == folded(target.name):
        temporary = target.with_name(target.name + _MOVING)
        move(path, temporary)
        move(temporary, target)
    else:
        move(path, target)


def _finish_interrupted_moves(data_folder: Path) -> None:
    """Give its final name to anything that a kill left under the temporary name of `_rename`."""
    for path in sorted(data_folder.rglob(f"{PREFIX}*{_MOVING}"), reverse=True):
        move(path, path.with_suffix(""))


def _move_folder(folder: Path, target: Path) -> None:
    """Rename a folder or, if the target exists already, move its contents into the target."""
    if folder.name == target.name:
        return
    if not target.exists() or target.samefile(folder):
        _rename(folder, target)
    else:
        _move_contents(folder, target)


def _move_contents(folder: Path, target: Path) -> None:
    for path in folder.iterdir():
        if not (target / path.name).exists():
            move(path, target / path.name)
        elif path.name == VOICE_FOLDER:
            _move_contents(path, target / path.name)
        else:
            raise NumboothError(f"Both {folder} and {target} have a {path.name}. Move one out of the data folder.")
    folder.rmdir()
