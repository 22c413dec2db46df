"""Checking an ID against the data folder before anything is run under it."""

from collections.abc import Callable
from pathlib import Path

from analysis.records.data_folder import DataFolder
from analysis.records.location import former_data_folders
from analysis.records.saved_runs import runs_of
from conditions.config.ids import folded, lookalikes, valid_id
from conditions.errors import NumboothError, in_words

Confirm = Callable[[str], bool]  # Given a question, whether the operator says yes.


def admit(out: Path, participant: str, confirm_new: Confirm | None = None) -> str:
    """Give an ID as the data folder spells it. Refuse someone who withdrew, and a new ID that may be a slip."""
    folder = DataFolder(out)
    participant = folder.spelling_of(valid_id(participant))
    if withdrawal := folder.records.person(participant).withdrawal:
        raise NumboothError(
            f"{participant} has withdrawn ({withdrawal.reason}). If they are back, undo the withdrawal first."
        )
    question = question_about_new_id(out, participant)
    if question and not (confirm_new and confirm_new(question)):
        raise NumboothError(f"{question} If so, add --new. If not, give their ID as it was first typed.")
    return participant


def question_about_new_id(out: Path, participant: str) -> str | None:
    """Give what the operator must say yes to, if this ID is new and looks like a known one."""
    if not (known := DataFolder(out).mistakable_for(participant)):
        return None
    return f"The ID {participant} is new, and looks like {in_words(known)}. Is {participant} another person?"


def refuse_runs_left_behind(study_folder: Path | None, out: Path, participant: str) -> None:
    """Refuse to begin afresh for someone whose earlier runs lie in a folder that is not the study's."""
    for folder in former_data_folders(study_folder, out):
        if runs := runs_of(folder, participant):
            raise NumboothError(
                f"{participant} has runs in {folder}, but this study's data folder is {out}. Move {runs[0].folder} "
                f"into it, so that their training goes on. To save in {folder} all the same, name it with --out."
            )


def id_notes(out: Path, participant: str, session: int, task: str | None) -> list[str]:
    """Point out a repeat, a known ID that looks like another, and one that was typed in another letter case."""
    notes, folder = [], DataFolder(out)
    known = folder.spelling_of(participant)
    others = [other for other in lookalikes(known, folder.ids) if folded(other) != folded(known)]
    if others and known in folder.ids:
        notes.append(f"The ID {known} looks like {in_words(others)}, who is also in {out}.")
    if known != participant:
        notes.append(f"The ID {participant} differs only in letter case from {known}, and is taken for that person.")
    if earlier := [run for run in runs_of(out, participant, task) if run.session == session]:
        last = max(earlier, key=lambda run: run.run)
        what = f"so this will be run {last.run + 1}" if task else "which will be kept"
        notes.append(
            f"The ID {last.participant} already has {task + ' ' if task else ''}data in session {session}, {what}."
        )
    return notes
