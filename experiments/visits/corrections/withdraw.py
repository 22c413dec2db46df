"""`numbooth participant withdraw`: what it lists, checks and reports."""

import secrets
from collections.abc import Callable, Sequence
from pathlib import Path

from analysis.records import roster
from analysis.records.corrections import WAS, Correction, read_corrections
from analysis.records.data_folder import DataFolder
from analysis.records.files import CORRECTIONS, owner_of
from analysis.records.run_format.names import PREFIX
from conditions.config.ids import folded, valid_id
from conditions.errors import NumboothError, counted_as
from conditions.study.study_file import Study
from conditions.tables.disk_calls import delete
from experiments.visits.corrections import finding
from experiments.visits.corrections.common import (
    Done,
    correcting,
    handouts_of,
    own_paths,
    refuse_a_shared_id,
    refuse_if_renamed_by_hand,
    results_in,
)
from experiments.visits.corrections.delete_files import Deletion
from experiments.visits.corrections.journal import carry_out
from experiments.visits.corrections.log import log, moment, tidy_reason

Confirm = Callable[[Sequence[str]], bool]  # Given what will happen, whether to go on.


def withdraw(
    study: Study | None,
    out: Path,
    participant: str,
    *,
    delete_data: bool,
    keep_data: bool = False,
    reason: str | None,
    confirm: Confirm,
) -> Done | None:
    """Log a withdrawal. `keep_data` records that the person allows their data to be used all the same.

    Returns None if the operator thinks better of a deletion.
    """
    participant, reason = valid_id(participant), tidy_reason(reason)
    with correcting(out, participant) as notes:
        if delete_data and f"Deleting the data of {participant} " in " ".join(notes):
            return Done(notes, _leftovers(out, participant, []))
        paths = own_paths(out, participant)
        refuse_a_shared_id(out, participant, paths)
        if delete_data:
            done = _delete(study, out, participant, paths, reason=reason, confirm=confirm)
            return done and Done([*notes, *done.lines], done.left)
        earlier = DataFolder(out).records.person(participant).withdrawal
        if earlier and earlier.keeps_data == keep_data:
            raise NumboothError(f"{participant} has already withdrawn. Their data can still be deleted.")
        entry = Correction(
            participant_id=PREFIX + participant,
            time=moment(),
            action="withdraw",
            reason=reason or (earlier.reason if earlier else None),
            keep_data=keep_data,
        )
        log(out, entry)
    data = (
        "They allow their data to be used, so those still count."
        if keep_data
        else "Their data stay in the folder, but count nowhere unless they allow it, which --keep-data records."
    )
    return Done([*notes, f"{participant} has withdrawn, and gets no more visits. {data}"])


def _delete(
    study: Study | None, out: Path, participant: str, paths: list[Path], *, reason: str | None, confirm: Confirm
) -> Done | None:
    metas, tables = [meta for _, meta in finding.metas_in(paths)], finding.records_in(out)
    refuse_if_renamed_by_hand(paths)
    place = f"{roster.ANONYMOUS}{secrets.token_hex(3)})"
    log_rows = [one for path in DataFolder(out).records.files(CORRECTIONS) for one in read_corrections(path)]
    renames = [one for one in log_rows if one.action == "rename" and one.who == folded(participant)]
    others = finding.known_ids(out) - {folded(participant)}
    earlier = [was for one in renames if folded(was := (one.detail or "").removeprefix(WAS)) not in {*others, ""}]
    run_ids, results = [meta.run_id for meta in metas], results_in(out)
    holders = set(finding.still_holding(out, participant, run_ids))
    # Figures show people too, so a results folder goes whole.
    folders = {path.parent for path in results if path in holders}
    results = [path for path in results if any(path.is_relative_to(folder) for folder in folders)]
    tops = [path for path in paths if not any(parent in paths for parent in path.parents)]
    work = Deletion(
        participant=participant,
        place=place,
        earlier_ids=earlier,
        paths=[path.relative_to(out).as_posix() for path in (*tops, *results)],
        time=moment(),
        reason=reason,
    )
    work.check(out)
    if linked := next((path for path in tops if path.is_symlink()), None):
        raise NumboothError(f"{linked} is a link, and deleting it would leave the data. Move them into {out} first.")

    going = [f"This deletes, for good, {counted_as(len(metas), 'run')} of {participant}:"]
    for top in tops:
        inside = [path for path in top.rglob("*") if path.is_file()]
        going.append(f"  {top}, with {counted_as(len(inside), 'file')}" if top.is_dir() else f"  {top}")
        going += [f"    among them {one.relative_to(top)}" for one in inside if not owner_of(one)]
    going += [f"  the results in {folder}, which have them" for folder in sorted(folders)]
    going += [f"  {path}" for path in handouts_of(study, participant)]
    going += [f"  what {table.path} says of them" for table in tables if finding.rows_of(table, participant)]
    going.append("  the .bak copies of the study's records")
    if not confirm(going):
        return None
    for handout in handouts_of(study, participant):
        delete(handout)
    carry_out(out, work)
    lines = [
        f"The data of {participant} are deleted. Any place in the roster is kept as {place}.",
        f"Copies outside {out}, such as backups, results, exports and EEG recordings, are for you to delete.",
    ]
    if participant.isdecimal():
        lines.append("An ID of only digits cannot be told from other numbers, so look through your own files too.")
    return Done(lines, _leftovers(out, participant, run_ids))


def _leftovers(out: Path, participant: str, run_ids: Sequence[str]) -> list[str]:
    return [
        f"{path} still has the ID or their trials, and is not deleted for you. See to it by hand."
        for path in finding.still_holding(out, participant, run_ids)
    ]


def rejoin(out: Path, participant: str, reason: str | None = None) -> Done:
    participant, reason = valid_id(participant), tidy_reason(reason)
    with correcting(out, participant) as notes:
        if folded(participant) not in DataFolder(out).records.corrections.withdrawn:
            raise NumboothError(f"{out / CORRECTIONS} has no withdrawal of {participant}. A deletion cannot be undone.")
        log(out, Correction(participant_id=PREFIX + participant, time=moment(), action="undo_withdraw", reason=reason))
    return Done([*notes, f"{participant} is back in the study."])
