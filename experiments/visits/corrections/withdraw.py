"""`numbooth participant withdraw`: what it lists, checks and reports. `delete_files` deletes the files."""

import secrets
from collections.abc import Callable, Sequence
from pathlib import Path

from analysis.records import roster
from analysis.records.corrections import EARLIER_ID_PREFIX, Correction, read_corrections
from analysis.records.data_folder import DataFolder
from analysis.records.files import CORRECTIONS, owner_of
from analysis.records.run_format.names import PREFIX
from conditions.config.ids import folded, valid_id
from conditions.errors import NumboothError, counted_as
from conditions.study.study_file import Study
from conditions.tables.disk_calls import delete
from experiments.visits.corrections import finding
from experiments.visits.corrections.correcting import CorrectionReport, correcting
from experiments.visits.corrections.delete_files import Deletion
from experiments.visits.corrections.identity import refuse_a_shared_id, refuse_if_renamed_by_hand
from experiments.visits.corrections.journal import carry_out
from experiments.visits.corrections.log import log_correction, tidy_reason, timestamp
from experiments.visits.corrections.mentions import paths_that_mention

ConfirmDeletion = Callable[[Sequence[str]], bool]  # Shows the lines that list what will go, and says whether to go on.


def withdraw(data_folder: Path, participant: str, reason: str | None, *, keep_data: bool) -> CorrectionReport:
    """Log a withdrawal. `keep_data` records that the participant allows their data to be used all the same."""
    participant = valid_id(participant)
    reason = tidy_reason(reason)
    with correcting(data_folder, participant) as notes:
        paths = finding.paths_of(data_folder, participant)
        refuse_a_shared_id(data_folder, participant, paths)
        earlier_withdrawal = DataFolder(data_folder).records.person(participant).withdrawal
        if earlier_withdrawal:
            if earlier_withdrawal.keeps_data == keep_data:
                raise NumboothError(f"{participant} has already withdrawn. Their data can still be deleted.")
            reason = reason or earlier_withdrawal.reason
        correction = Correction(
            participant_id=PREFIX + participant, time=timestamp(), action="withdraw", reason=reason, keep_data=keep_data
        )
        log_correction(data_folder, correction)

    if keep_data:
        about_data = "They allow their data to be used, so those still count."
    else:
        about_data = "Their data stay in the folder, but are left out of every analysis."
    return CorrectionReport([*notes, f"{participant} has withdrawn, and gets no more visits. {about_data}"])


def undo_withdrawal(data_folder: Path, participant: str, reason: str | None = None) -> CorrectionReport:
    """Log that a participant who withdrew is back in the study."""
    participant = valid_id(participant)
    reason = tidy_reason(reason)
    with correcting(data_folder, participant) as notes:
        if folded(participant) not in DataFolder(data_folder).records.corrections.withdrawn:
            raise NumboothError(
                f"{data_folder / CORRECTIONS} has no withdrawal of {participant}. A deletion cannot be undone."
            )
        correction = Correction(
            participant_id=PREFIX + participant, time=timestamp(), action="undo_withdraw", reason=reason
        )
        log_correction(data_folder, correction)
    return CorrectionReport([*notes, f"{participant} is back in the study."])


def withdraw_and_delete(
    study: Study | None, data_folder: Path, participant: str, reason: str | None, *, confirm: ConfirmDeletion
) -> CorrectionReport | None:
    """Delete a participant's data for good. Return None, with nothing deleted, if the operator does not confirm."""
    participant = valid_id(participant)
    reason = tidy_reason(reason)
    with correcting(data_folder, participant) as notes:
        if any(f"Deleting the data of {participant} " in note for note in notes):
            # This very deletion had been interrupted, and has just been finished.
            return CorrectionReport(notes, left_to_do=_notes_on_leftovers(data_folder, participant, run_ids=[]))

        paths = finding.paths_of(data_folder, participant)
        refuse_a_shared_id(data_folder, participant, paths)
        refuse_if_renamed_by_hand(paths)
        run_ids = [meta.run_id for meta in finding.metas_in(paths).values()]
        outermost_paths = [path for path in paths if not any(parent in paths for parent in path.parents)]
        results_folders = _results_folders_with(data_folder, participant, run_ids)
        deletion = _checked_deletion(data_folder, participant, reason, outermost_paths, results_folders)

        listing = [f"This deletes, for good, {counted_as(len(run_ids), 'run')} of {participant}:"]
        listing += _list_paths(outermost_paths)
        listing += [f"  the results in {folder}, which have them" for folder in results_folders]
        listing += [f"  {handout}" for handout in finding.handouts_of(study, participant)]
        listing += _list_records(data_folder, participant)
        if not confirm(listing):
            return None

        for handout in finding.handouts_of(study, participant):
            delete(handout)
        carry_out(data_folder, deletion)
        lines = [*notes, *_lines_after(deletion, data_folder)]
        return CorrectionReport(lines, left_to_do=_notes_on_leftovers(data_folder, participant, run_ids))


def _results_folders_with(data_folder: Path, participant: str, run_ids: Sequence[str]) -> list[Path]:
    """List the folders in which `analyze` wrote a file that has the participant's ID or trials."""
    result_files = finding.result_files_in(data_folder)
    mentioning = set(paths_that_mention(data_folder, participant, run_ids))
    return sorted({path.parent for path in result_files if path in mentioning})


def _checked_deletion(
    data_folder: Path, participant: str, reason: str | None, paths: Sequence[Path], results_folders: Sequence[Path]
) -> Deletion:
    """Plan the deletion, and refuse it if it cannot be done whole. No file is changed."""
    # Figures show people too, and cannot be searched. So all the results in such a folder go.
    result_files = []
    for path in finding.result_files_in(data_folder):
        if any(path.is_relative_to(folder) for folder in results_folders):
            result_files.append(path)
    deletion = Deletion(
        participant=participant,
        place=f"{roster.ANONYMOUS}{secrets.token_hex(3)})",
        earlier_ids=_earlier_ids(data_folder, participant),
        paths=[path.relative_to(data_folder).as_posix() for path in (*paths, *result_files)],
        time=timestamp(),
        reason=reason,
    )
    deletion.check(data_folder)
    for path in paths:
        if path.is_symlink():
            raise NumboothError(
                f"{path} is a link, and deleting it would leave the data. Move them into {data_folder} first."
            )
    return deletion


def _earlier_ids(data_folder: Path, participant: str) -> list[str]:
    """List the IDs that a participant had before they were renamed, except any that is now someone else's."""
    corrections = []
    for log_path in DataFolder(data_folder).records.files(CORRECTIONS):
        corrections += read_corrections(log_path)
    other_ids = finding.known_ids(data_folder) - {folded(participant)}
    earlier_ids = []
    for correction in corrections:
        if correction.action == "rename" and correction.who == folded(participant):
            earlier_id = (correction.detail or "").removeprefix(EARLIER_ID_PREFIX)
            if earlier_id and folded(earlier_id) not in other_ids:
                earlier_ids.append(earlier_id)
    return earlier_ids


def _list_paths(paths: Sequence[Path]) -> list[str]:
    """List files and folders for the operator, naming each file in a folder that is not named for a run."""
    lines = []
    for path in paths:
        if not path.is_dir():
            lines.append(f"  {path}")
            continue
        files = [file for file in path.rglob("*") if file.is_file()]
        lines.append(f"  {path}, with {counted_as(len(files), 'file')}")
        lines += [f"    among them {file.relative_to(path)}" for file in files if not owner_of(file)]
    return lines


def _list_records(data_folder: Path, participant: str) -> list[str]:
    tables = [table for table in finding.records_in(data_folder) if finding.rows_of(table, participant)]
    lines = [f"  what {table.path} says of them" for table in tables]
    lines.append("  the .bak copies of the study's records")
    return lines


def _lines_after(deletion: Deletion, data_folder: Path) -> list[str]:
    lines = [
        f"The data of {deletion.participant} are deleted. Any place in the roster is kept as {deletion.place}.",
        f"Copies outside {data_folder}, such as backups, results, exports and EEG recordings, are for you to delete.",
    ]
    if deletion.participant.isdecimal():
        lines.append("An ID of only digits cannot be told from other numbers, so look through your own files too.")
    return lines


def _notes_on_leftovers(data_folder: Path, participant: str, run_ids: Sequence[str]) -> list[str]:
    return [
        f"{path} still has the ID or their trials, and is not deleted for you. Do that yourself."
        for path in paths_that_mention(data_folder, participant, run_ids)
    ]
