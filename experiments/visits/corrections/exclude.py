"""`numbooth participant exclude`. It only adds a row to the log, which the analysis follows."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

from analysis.records.corrections import Correction
from analysis.records.data_folder import DataFolder
from analysis.records.files import CORRECTIONS
from analysis.records.run_format.meta import Meta
from analysis.records.run_format.names import PREFIX
from analysis.records.saved_runs import saved_runs
from conditions.config.ids import folded, valid_id
from conditions.errors import NumboothError, counted_as, nearest
from conditions.registry import is_form
from conditions.study.study_file import Study
from experiments.visits.corrections import finding
from experiments.visits.corrections.common import (
    Done,
    correcting,
    own_paths,
    refuse_a_shared_id,
    refuse_if_renamed_by_hand,
)
from experiments.visits.corrections.log import log, moment, tidy_reason


def exclude(
    study: Study | None,
    out: Path,
    participant: str,
    reason: str | None,
    *,
    session: int | None = None,
    task: str | None = None,
    run: int | None = None,
    undo: bool = False,
) -> Done:
    """With no session, task or run, the whole person. Otherwise the runs that there are now, and no later one."""
    participant, reason = valid_id(participant), tidy_reason(reason)
    if not (reason or undo):
        raise NumboothError("An exclusion needs a reason, which the report will show.")
    with correcting(out, participant) as notes:
        refuse_if_renamed_by_hand(paths := own_paths(out, participant))
        if not undo:
            refuse_a_shared_id(out, participant, paths)
        metas = [meta for _, meta in finding.metas_in(paths)]
        in_force, is_whole = DataFolder(out).records.corrections, (session, task, run) == (None, None, None)
        runs = [] if is_whole else _chosen(study, participant, metas, session=session, task=task, run=run)
        is_person = folded(participant) in in_force.excluded_people
        if undo and not (is_whole and is_person):
            runs = [meta for meta in runs or metas if meta.run_id in in_force.excluded_runs]
            if not runs:
                how = " The whole person is, so undo it without a session or task." if is_person else ""
                raise NumboothError(f"No such run of {participant} is excluded in {out / CORRECTIONS}.{how}")
        words = "; ".join(dict.fromkeys(f"{_name(study, one)} run {one.run} of session {one.session}" for one in runs))
        entry = Correction(
            participant_id=PREFIX + participant,
            time=moment(),
            action="undo_exclude" if undo else "exclude",
            reason=reason,
            detail=words or None,
            run_ids=" ".join(dict.fromkeys(meta.run_id for meta in runs)) or None,
        )
        log(out, entry)
        in_force = DataFolder(out).records.corrections
    what = f"{participant}'s {words}" if words else f"{participant}, with all their runs"
    lines = [*notes, f"{'No longer excluded' if undo else 'Excluded from group figures'}: {what}. Analyse again."]
    is_person = folded(participant) in in_force.excluded_people
    if undo and (still := sum(is_person or meta.run_id in in_force.excluded_runs for meta in metas)):
        lines.append(f"Another exclusion still covers {counted_as(still, 'run')} of theirs.")
    return Done(lines)


def _name(study: Study | None, meta: Meta) -> str:
    """As in the results."""
    step = study.file.steps.get(meta.step or "") if study else None
    return step.scored_as if step and step.task == meta.task else meta.task


def _chosen(
    study: Study | None,
    participant: str,
    metas: Sequence[Meta],
    *,
    session: int | None,
    task: str | None,
    run: int | None,
) -> list[Meta]:
    """A step's name picks its runs too."""
    scored = _scored(study, metas)
    names = [name for meta in scored for name in (_name(study, meta), meta.task, meta.step) if name]
    if task is not None and task not in names:
        hint = nearest(task, [_name(study, meta) for meta in scored]) if scored else ""
        raise NumboothError(f"{participant} has no {task} run. {hint}".strip())
    own = [meta for meta in scored if task in (None, _name(study, meta), meta.task) or (task and task == meta.step)]
    if not (chosen := [meta for meta in own if session in (None, meta.session) and run in (None, meta.run)]):
        have = ", ".join(dict.fromkeys(f"session {meta.session} run {meta.run}" for meta in own)) or "none"
        raise NumboothError(f"{participant} has no such run. They have: {have}.")
    return chosen


def ways_to_exclude(study: Study | None, out: Path, participant: str) -> Iterator[tuple[str, dict[str, int | str]]]:
    """For a menu: each session and each run in words, with the arguments that pick it."""
    metas = _scored(study, [meta for _, meta in saved_runs(out, participant, None)])
    for session, own in itertools.groupby(metas, key=lambda meta: meta.session):
        yield f"All of session {session}", {"session": session}
        for meta in own:
            words = f"Session {session}: {_name(study, meta)}, run {meta.run}"
            yield words, {"session": session, "task": _name(study, meta), "run": meta.run}


def _scored(study: Study | None, metas: Sequence[Meta]) -> list[Meta]:
    study_folder = study.folder if study else None
    return [meta for meta in metas if not (meta.task in ("page", "consent") and is_form(meta.task, study_folder))]
