"""Giving a person another ID in every file and name."""

import json
import re
from collections.abc import Collection
from pathlib import Path

from pydantic import BaseModel

from analysis.records import corrections, participants
from analysis.records.files import ROSTER, is_of_a_run, owner_of, record_of
from analysis.records.run_format.names import PREFIX, is_trials_name
from analysis.records.run_format.saved_run import refuse_if_in_a_spreadsheet
from analysis.records.run_format.torn_rows import TRIALS_HEADER
from conditions.config.ids import folded
from conditions.errors import NumboothError
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.disk_calls import move
from conditions.tables.editing import EditedTable
from conditions.tables.writing import replace_file
from experiments.visits.corrections import finding
from experiments.visits.corrections.log import log
from experiments.visits.roster import editing

_MOVING = ".moving"


class Renaming(BaseModel):
    old: str
    new: str
    run_ids: list[str]
    time: str
    reason: str | None

    def describe(self) -> str:
        return f"Renaming {self.old} to {self.new}"

    def concerns(self, participant: str) -> bool:
        return folded(participant) in (folded(self.old), folded(self.new))

    def paths_in(self, out: Path) -> list[Path]:
        """Those under the new name too, since a hand or an interrupted rename may have got that far."""
        return [path for path in finding.everything_in(out) if self.concerns(owner_of(path) or "")]

    def check(self, out: Path) -> None:
        """Refuses whatever would stop it halfway."""
        targets: dict[str, Path] = {}
        for path in filter(is_of_a_run, self.paths_in(out)):
            self._rewritten(path)
            target = folded(str(self._folder_for(path.parent) / self._name_for(path)))
            if (other := targets.setdefault(target, path)) != path:
                raise NumboothError(f"{other} and {path} would get the same name. Move one out of the data folder.")
            refuse_if_in_a_spreadsheet(path)
        for table in finding.records_in(out):
            self._with_new_id(table).to_bytes()

    def apply(self, out: Path) -> None:
        for path in sorted(out.rglob(f"{PREFIX}*{_MOVING}"), reverse=True):
            move(path, path.with_suffix(""))
        paths = self.paths_in(out)
        for path in filter(is_of_a_run, paths):
            if (content := self._rewritten(path)) is not None:
                replace_file(path, content)
            if path.name != self._name_for(path):
                _rename(path, path.with_name(self._name_for(path)))
        for folder in (path for path in reversed(paths) if path.is_dir()):
            _move_folder(folder, self._folder_for(folder))
        for path in (table.path for table in finding.records_in(out)):
            with editing(path):
                self._with_new_id(EditedTable(path, (participants.KEY,))).save()
        entry = corrections.Correction(
            participant_id=f"{PREFIX}{self.new}",
            time=self.time,
            action="rename",
            reason=self.reason,
            detail=corrections.WAS + self.old,
            run_ids=" ".join(self.run_ids) or None,
        )
        log(out, entry)

    def _name_for(self, path: Path) -> str:
        return f"{PREFIX}{self.new}{path.name[path.name.rindex('_ses-') :]}"

    def _folder_for(self, folder: Path) -> Path:
        return folder.with_name(f"{PREFIX}{self.new}") if self.concerns(owner_of(folder) or "") else folder

    def _with_new_id(self, table: EditedTable) -> EditedTable:
        for row in finding.rows_of(table, self.old):
            table.set(row, participants.KEY, f"{PREFIX}{self.new}")
        return table

    def _rewritten(self, path: Path) -> bytes | None:
        """None if the file does not hold the ID."""
        data = read_bytes(path)
        if path.suffix == ".json" and "_meta" in path.name:
            changed = self._meta(path, data)
        elif not is_trials_name(path.name):
            return None
        elif data.startswith(TRIALS_HEADER) or path.suffix == ".torn":
            changed = re.sub(rb"(?m)^([^,\n]*)(,[^,\n]*,[^,\n]*,)([^,\n]*)", self._row, data)
        else:
            changed = self._saved_again(path)
        return None if changed == data else changed

    def _is_theirs(self, participant: str, run_id: str) -> bool:
        """A spreadsheet may have made a number or a date of the ID."""
        return folded(participant) == folded(self.old) or run_id in self.run_ids

    def _row(self, found: re.Match[bytes]) -> bytes:
        is_theirs = self._is_theirs(*(found[at].decode("utf-8", "replace") for at in (1, 3)))
        return self.new.encode("utf-8") + found[2] + found[3] if is_theirs else found[0]

    def _saved_again(self, path: Path) -> bytes:
        table = EditedTable(path, ("participant", "run_id"))
        for row in table.rows:
            if self._is_theirs(table.get(row, "participant"), table.get(row, "run_id")):
                table.set(row, "participant", self.new)
        return table.to_bytes()

    def _meta(self, path: Path, data: bytes) -> bytes:
        """Only that one value, so that a run keeps its format."""
        try:
            meta = json.loads(decode(data)[0])
            if meta["participant"] == self.new:
                return data
        except (ValueError, LookupError, TypeError):
            raise NumboothError(f"{path} is damaged. Mend it, or move the run out of the data folder.") from None
        return json.dumps(meta | {"participant": self.new}, indent=2, ensure_ascii=False).encode("utf-8") + b"\n"


def _rename(path: Path, target: Path) -> None:
    """Some disks that ignore letter case also ignore a rename that changes only that, so it goes by a third name."""
    if folded(path.name) == folded(target.name):
        between = target.with_name(target.name + _MOVING)
        move(path, between)
        path = between
    move(path, target)


def _move_folder(folder: Path, target: Path) -> None:
    if folder.name == target.name:
        return
    if not target.exists() or target.samefile(folder):
        _rename(folder, target)
        return
    for path in folder.iterdir():
        if (target / path.name).exists():
            raise NumboothError(f"Both {folder} and {target} have a {path.name}. Move one out of the data folder.")
        move(path, target / path.name)
    folder.rmdir()


def refuse_clash(out: Path, old: str, new: str, paths: Collection[Path]) -> None:
    """`new` may have the names that a hand gave to `old`'s files or row. It may have nothing of its own."""
    if folded(old) == folded(new):
        return
    metas = [meta for _, meta in finding.metas_in(paths)]
    has = "runs" if any(folded(meta.participant) == folded(new) for meta in metas) else ""
    tables = finding.records_in(out)
    # A hand has begun if their files have the new name, or the roster has the visits that they did under it.
    is_begun = any(owner_of(path) == folded(new) for path, _ in finding.metas_in(paths))
    for table in (table for table in tables if record_of(table.path) == ROSTER):
        for row in finding.rows_of(table, new):
            has_come = table.get(row, "visits_done") not in ("", "0")
            is_begun |= has_come and table.get(row, "arm") in {meta.arm for meta in metas}
    for table in (table for table in tables if finding.rows_of(table, new)):
        if not is_begun or any(
            finding.rows_of(one, old) for one in tables if record_of(one.path) == record_of(table.path)
        ):
            has = has or f"a row in {table.path}"
    if has:
        raise NumboothError(
            f"{new} already has {has}, so {old} cannot take that ID. If they are one person who was entered twice, "
            "exclude one of the two."
        )
