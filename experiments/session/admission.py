"""Checking an ID against the data folder, which is `out` in this module, before anything is run under that ID."""

from collections.abc import Callable
from pathlib import Path

from analysis.records.data_folder import DataFolder
from analysis.records.location import former_data_folders
from analysis.records.saved_runs import runs_of
from conditions.config.ids import folded, lookalikes, valid_id
from conditions.errors import NumboothError, in_words

Confirm = Callable[[str], bool]  # It asks the operator a question, and returns whether they said yes.


def admit(out: Path, participant: str, confirm_new: Confirm | None = None) -> str:
    """Return an ID as the data folder spells it.

    Refuse a participant who has withdrawn. Refuse a new ID that may be a slip too, unless `confirm_new` says yes.
    """
    folder = DataFolder(out)
    participant = folder.spelling_of(valid_id(participant))
    withdrawal = folder.records.person(participant).withdrawal
    if withdrawal:
        raise NumboothError(
            f"{participant} has withdrawn ({withdrawal.reason}). If they are back, undo the withdrawal first."
        )
    question = question_about_new_id(out, participant)
    if question:
        is_confirmed = confirm_new is not None and confirm_new(question)
        if not is_confirmed:
            raise NumboothError(f"{question} If so, add --new. If not, give their ID as it was first typed.")
    return participant


def question_about_new_id(out: Path, participant: str) -> str | None:
    """Return the question that the operator must say yes to, if this ID is new and looks like a known one."""
    similar_ids = DataFolder(out).mistakable_for(participant)
    if not similar_ids:
        return None
    return f"The ID {participant} is new, and looks like {in_words(similar_ids)}. Is {participant} another person?"


def refuse_runs_left_behind(study_folder: Path | None, out: Path, participant: str) -> None:
    """Refuse to begin afresh for a participant whose earlier runs lie outside the study's data folder."""
    for folder in former_data_folders(study_folder, out):
        runs = runs_of(folder, participant)
        if runs:
            raise NumboothError(
                f"{participant} has runs in {folder}, but this study's data folder is {out}. Move {runs[0].folder} "
                f"into it, so that their training goes on. To save in {folder} all the same, name it with --out."
            )


def id_notes(out: Path, participant: str, session: int, task: str | None) -> list[str]:
    """Return notes for the operator on a known ID that looks like another, on its letter case, and on a repeat.

    Without a `task`, any earlier run in the session is a repeat.
    """
    folder = DataFolder(out)
    known_id = folder.spelling_of(participant)
    notes = []

    similar_ids = [other for other in lookalikes(known_id, folder.ids) if folded(other) != folded(known_id)]
    if similar_ids and known_id in folder.ids:
        notes.append(f"The ID {known_id} looks like {in_words(similar_ids)}, who is also in {out}.")
    if known_id != participant:
        notes.append(f"The ID {participant} differs only in letter case from {known_id}, and is taken for that person.")

    runs_in_session = [run for run in runs_of(out, participant, task) if run.session == session]
    if runs_in_session:
        last = max(runs_in_session, key=lambda run: run.run)
        already_has = f"The ID {last.participant} already has"
        if task:
            notes.append(f"{already_has} {task} data in session {session}, so this will be run {last.run + 1}.")
        else:
            notes.append(f"{already_has} data in session {session}, which will be kept.")
    return notes
