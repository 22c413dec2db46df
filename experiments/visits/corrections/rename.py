"""`numbooth participant rename`: what it checks and reports. `rename_files` changes the files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from analysis.records.files import ROSTER, is_study_record, owner_of, record_of
from analysis.records.run_format.meta import Meta
from conditions.config.ids import folded, valid_id
from conditions.errors import NumboothError, counted_as
from conditions.study.study_file import Study
from conditions.tables.disk_calls import delete
from conditions.tables.editing import EditedTable
from experiments.session.claims import check_writable
from experiments.visits.corrections import finding
from experiments.visits.corrections.correcting import CorrectionReport, correcting
from experiments.visits.corrections.identity import refuse_a_shared_id
from experiments.visits.corrections.journal import carry_out
from experiments.visits.corrections.log import tidy_reason, timestamp
from experiments.visits.corrections.mentions import paths_that_mention
from experiments.visits.corrections.rename_files import Renaming


def rename(
    study: Study | None, data_folder: Path, old_id: str, new_id: str, reason: str | None = None
) -> CorrectionReport:
    """Give a participant another ID in all their runs and in the study's records, and delete their handouts."""
    old_id = valid_id(old_id)
    new_id = valid_id(new_id)
    reason = tidy_reason(reason)
    if old_id == new_id:
        raise NumboothError(f"The old and the new ID are both {old_id}.")

    with correcting(data_folder, old_id, new_id) as notes:
        if any(f"Renaming {old_id} to {new_id} " in note for note in notes):
            return CorrectionReport(notes)  # This very renaming had been interrupted, and has just been finished.
        renaming = _checked_renaming(data_folder, old_id, new_id, reason)
        carry_out(data_folder, renaming)
        for handout in finding.handouts_of(study, old_id):
            delete(handout)
            notes.append(f"The handout {handout} had the old ID, and is deleted. Write it again.")

    runs = counted_as(len(renaming.run_ids), "run")
    lines = [*notes, f"{old_id} is now {new_id}, in {runs} and the study's records."]
    if folded(old_id) == folded(new_id):
        return CorrectionReport(lines)
    lines.append("Results that were written before have the old ID, so analyse again.")
    return CorrectionReport(lines, left_to_do=_notes_on_the_labs_files(data_folder, old_id))


def _checked_renaming(data_folder: Path, old_id: str, new_id: str, reason: str | None) -> Renaming:
    """Plan the renaming, and refuse it if it cannot be done whole. No file is changed."""
    their_paths = finding.paths_of(data_folder, old_id)
    refuse_a_shared_id(data_folder, old_id, their_paths)
    run_ids = [meta.run_id for meta in finding.metas_in(their_paths).values() if finding.is_run_of(meta, old_id)]
    renaming = Renaming(old=old_id, new=new_id, run_ids=run_ids, time=timestamp(), reason=reason)

    paths_under_either_id = renaming.paths_in(data_folder)
    for path, meta in finding.metas_in({*their_paths, *paths_under_either_id}).items():
        if not renaming.concerns(meta.participant) or path not in paths_under_either_id:
            raise NumboothError(
                f"{path} was renamed by hand, and holds {meta.participant}. First rename {meta.participant} to "
                "the ID in that file's name."
            )

    metas = finding.metas_in(paths_under_either_id)
    if folded(old_id) != folded(new_id):
        _refuse_an_id_in_use(data_folder, old_id, new_id, metas)
    for task in {meta.task for meta in metas.values()}:
        check_writable(data_folder, new_id, task)
    renaming.check(data_folder)
    return renaming


def _refuse_an_id_in_use(data_folder: Path, old_id: str, new_id: str, metas: Mapping[Path, Meta]) -> None:
    """Refuse a new ID that has runs or rows of its own. `metas` are those of the runs named for either ID.

    Files or rows of the old ID that someone has already renamed by hand do not count against the new ID.
    """
    tables = finding.records_in(data_folder)
    clashes = []
    if any(finding.is_run_of(meta, new_id) for meta in metas.values()):
        clashes.append("runs")

    is_begun_by_hand = _is_begun_by_hand(new_id, metas, tables)
    records_with_old_id = {record_of(table.path) for table in tables if finding.rows_of(table, old_id)}
    for table in tables:
        could_be_renamed_row = is_begun_by_hand and record_of(table.path) not in records_with_old_id
        if finding.rows_of(table, new_id) and not could_be_renamed_row:
            clashes.append(f"a row in {table.path}")

    if clashes:
        raise NumboothError(
            f"{new_id} already has {clashes[0]}, so {old_id} cannot take that ID. If they are one person who was "
            "entered twice, exclude one of the two."
        )


def _is_begun_by_hand(new_id: str, metas: Mapping[Path, Meta], tables: Sequence[EditedTable]) -> bool:
    """Say whether the participant's files have the new name already, or a roster has their visits under it."""
    if any(owner_of(path) == folded(new_id) for path in metas):
        return True
    their_arms = {meta.arm for meta in metas.values()}
    rosters = [table for table in tables if record_of(table.path) == ROSTER]
    for roster in rosters:
        for row in finding.rows_of(roster, new_id):
            has_done_a_visit = roster.get(row, "visits_done") not in ("", "0")
            if has_done_a_visit and roster.get(row, "arm") in their_arms:
                return True
    return False


def _notes_on_the_labs_files(data_folder: Path, old_id: str) -> list[str]:
    """Name each of the lab's own files that still has the old ID."""
    our_files = [path for path in finding.everything_in(data_folder) if is_study_record(path)]
    our_files += finding.result_files_in(data_folder)
    paths = paths_that_mention(data_folder, old_id, run_ids=(), skipped=our_files)
    return [f"{path} is not one of Numbooth's files, so it was not changed, and still has {old_id}." for path in paths]
