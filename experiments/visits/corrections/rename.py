"""`numbooth participant rename`: what it checks and reports."""

from pathlib import Path

from analysis.records.files import is_study_record
from conditions.config.ids import folded, valid_id
from conditions.errors import NumboothError, counted_as
from conditions.study.study_file import Study
from conditions.tables.disk_calls import delete
from experiments.session.claims import check_writable
from experiments.visits.corrections import finding
from experiments.visits.corrections.common import (
    Done,
    correcting,
    handouts_of,
    own_paths,
    refuse_a_shared_id,
    results_in,
)
from experiments.visits.corrections.journal import carry_out
from experiments.visits.corrections.log import moment, tidy_reason
from experiments.visits.corrections.rename_files import Renaming, refuse_clash


def rename(study: Study | None, out: Path, old: str, new: str, reason: str | None = None) -> Done:
    old, new, reason = valid_id(old), valid_id(new), tidy_reason(reason)
    if old == new:
        raise NumboothError(f"The old and the new ID are both {old}.")
    with correcting(out, old, new) as notes:
        if any(f"Renaming {old} to {new} " in note for note in notes):
            return Done(notes)
        own = own_paths(out, old)
        refuse_a_shared_id(out, old, own)
        run_ids = [meta.run_id for _, meta in finding.metas_in(own) if folded(meta.participant) == folded(old)]
        work = Renaming(old=old, new=new, run_ids=run_ids, time=moment(), reason=reason)
        paths = work.paths_in(out)
        for path, meta in finding.metas_in({*own, *paths}):
            if not work.concerns(meta.participant) or path not in paths:
                raise NumboothError(
                    f"{path} was renamed by hand, and holds {meta.participant}. First rename {meta.participant} to "
                    "the ID in that file's name."
                )
        refuse_clash(out, old, new, paths)
        for task in {meta.task for _, meta in finding.metas_in(paths)}:
            check_writable(out, new, task)
        work.check(out)
        carry_out(out, work)
        for handout in handouts_of(study, old):
            delete(handout)
            notes.append(f"The handout {handout} had the old ID, and is deleted. Write it again.")
    lines = [*notes, f"{old} is now {new}, in {counted_as(len(run_ids), 'run')} and the study's records."]
    if folded(old) == folded(new):
        return Done(lines)
    kept = [path for path in finding.everything_in(out) if is_study_record(path)]
    results = results_in(out)
    others = finding.still_holding(out, old, (), but=[*kept, *results])
    lines.append("Results that were written before have the old ID, so analyse again.")
    return Done(lines, [f"{path} is not one of Numbooth's own, and still has {old}." for path in others])
