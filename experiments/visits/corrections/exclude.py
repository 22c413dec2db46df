"""`numbooth participant exclude`. It only adds a row to the log of corrections, which the analysis follows."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.records.corrections import Correction, CorrectionsInForce
from analysis.records.data_folder import DataFolder
from analysis.records.files import CORRECTIONS
from analysis.records.run_format.meta import Meta
from analysis.records.run_format.names import PREFIX
from analysis.records.saved_runs import saved_runs
from conditions.config.ids import folded, valid_id
from conditions.errors import NumboothError, counted_as, did_you_mean
from conditions.registry import is_form
from conditions.study.study_file import Study
from experiments.visits.corrections import finding
from experiments.visits.corrections.correcting import CorrectionReport, correcting
from experiments.visits.corrections.identity import refuse_a_shared_id, refuse_if_renamed_by_hand
from experiments.visits.corrections.log import log_correction, tidy_reason, timestamp


@dataclass(frozen=True)
class RunSelection:
    """Picks some of a participant's runs. A field that is None matches any run."""

    session: int | None = None
    task: str | None = None  # The name of a task, a questionnaire or a step.
    run: int | None = None


WHOLE_PARTICIPANT = RunSelection()


def exclude(
    study: Study | None,
    data_folder: Path,
    participant: str,
    reason: str | None,
    selection: RunSelection,
    *,
    undo: bool = False,
) -> CorrectionReport:
    """Log that a participant, or some of their runs, are kept out of group figures. With `undo`, take that back.

    WHOLE_PARTICIPANT covers later runs too. Any other selection covers only the runs that there are now.
    """
    participant = valid_id(participant)
    reason = tidy_reason(reason)
    if not (reason or undo):
        raise NumboothError("An exclusion needs a reason. Say what went wrong.")

    with correcting(data_folder, participant) as notes:
        paths = finding.paths_of(data_folder, participant)
        refuse_if_renamed_by_hand(paths)
        if not undo:
            refuse_a_shared_id(data_folder, participant, paths)
        all_runs = list(finding.metas_in(paths).values())
        in_force_before = DataFolder(data_folder).records.corrections

        # A row of the log that names no runs is about the whole participant.
        is_whole = selection == WHOLE_PARTICIPANT
        runs = [] if is_whole else _selected_runs(study, participant, all_runs, selection)
        was_wholly_excluded = folded(participant) in in_force_before.excluded_people
        if undo and not (is_whole and was_wholly_excluded):
            candidates = all_runs if is_whole else runs
            runs = [meta for meta in candidates if meta.run_id in in_force_before.excluded_runs]
            if not runs:
                raise NumboothError(_why_nothing_to_undo(data_folder, participant, was_wholly_excluded))

        runs_in_words = _in_words(study, runs)
        run_ids = dict.fromkeys(meta.run_id for meta in runs)
        correction = Correction(
            participant_id=PREFIX + participant,
            time=timestamp(),
            action="undo_exclude" if undo else "exclude",
            reason=reason,
            detail=runs_in_words or None,
            run_ids=" ".join(run_ids) or None,
        )
        log_correction(data_folder, correction)
        in_force_now = DataFolder(data_folder).records.corrections

    heading = "No longer excluded" if undo else "Excluded from group figures"
    what = f"{participant}'s {runs_in_words}" if runs else f"{participant}, with all their runs"
    lines = [*notes, f"{heading}: {what}. Analyse again."]
    if undo:
        still_excluded = _excluded_runs(participant, all_runs, in_force_now)
        if still_excluded:
            lines.append(f"Another exclusion still covers {counted_as(len(still_excluded), 'run')} of theirs.")
    return CorrectionReport(lines)


def ways_to_exclude(study: Study | None, data_folder: Path, participant: str) -> list[tuple[str, RunSelection]]:
    """List each of a participant's sessions and runs for a menu, as its label and the selection that picks it."""
    all_runs = [meta for _, meta in saved_runs(data_folder, participant, None)]
    ways = []
    for session, runs in itertools.groupby(_scored_runs(study, all_runs), key=lambda meta: meta.session):
        ways.append((f"All of session {session}", RunSelection(session=session)))
        for meta in runs:
            name = _name_in_results(study, meta)
            selection = RunSelection(session=session, task=name, run=meta.run)
            ways.append((f"Session {session}: {name}, run {meta.run}", selection))
    return ways


def _why_nothing_to_undo(data_folder: Path, participant: str, is_wholly_excluded: bool) -> str:
    message = f"No such run of {participant} is excluded in {data_folder / CORRECTIONS}."
    if is_wholly_excluded:
        message += " The whole person is, so undo it without a session or task."
    return message


def _selected_runs(
    study: Study | None, participant: str, all_runs: Sequence[Meta], selection: RunSelection
) -> list[Meta]:
    """List the runs that a selection picks, and refuse a selection that picks none."""
    candidates = _scored_runs(study, all_runs)
    if selection.task is not None:
        candidates = _runs_called(selection.task, study, participant, candidates)

    selected = candidates
    if selection.session is not None:
        selected = [meta for meta in selected if meta.session == selection.session]
    if selection.run is not None:
        selected = [meta for meta in selected if meta.run == selection.run]
    if not selected:
        available = dict.fromkeys(f"session {meta.session} run {meta.run}" for meta in candidates)
        raise NumboothError(f"{participant} has no such run. They have: {', '.join(available) or 'none'}.")
    return selected


def _runs_called(name: str, study: Study | None, participant: str, runs: Sequence[Meta]) -> list[Meta]:
    """List the runs of the task, questionnaire or step with this name, and refuse a name that has none."""
    matching = [meta for meta in runs if name in (_name_in_results(study, meta), meta.task, meta.step)]
    if matching:
        return matching
    message = f"{participant} has no {name} run."
    if runs:
        message += " " + did_you_mean(name, [_name_in_results(study, meta) for meta in runs])
    raise NumboothError(message)


def _scored_runs(study: Study | None, runs: Sequence[Meta]) -> list[Meta]:
    """Leave out pages and consent forms, which have no scores. A lab's own task of either name stays."""
    study_folder = study.folder if study else None
    return [meta for meta in runs if not (meta.task in ("page", "consent") and is_form(meta.task, study_folder))]


def _excluded_runs(participant: str, all_runs: Sequence[Meta], in_force: CorrectionsInForce) -> list[Meta]:
    if folded(participant) in in_force.excluded_people:
        return list(all_runs)
    return [meta for meta in all_runs if meta.run_id in in_force.excluded_runs]


def _name_in_results(study: Study | None, meta: Meta) -> str:
    """Return the name of a run's task or, for a questionnaire, the questionnaire's own name."""
    step = study.file.steps.get(meta.step or "") if study else None
    if step and step.task == meta.task:
        return step.scored_as
    return meta.task


def _in_words(study: Study | None, runs: Sequence[Meta]) -> str:
    phrases = [f"{_name_in_results(study, meta)} run {meta.run} of session {meta.session}" for meta in runs]
    return "; ".join(dict.fromkeys(phrases))
