"""Holding a study under way to its design, and logging a change that is meant."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from analysis.cohort.timepoints import numbered_repeats
from analysis.records.amendments import Amendment, open_amendments, read_amendments
from analysis.records.data_folder import DataFolder
from analysis.records.files import AMENDMENTS, DESIGN, ROSTER, versions_of
from analysis.records.roster import open_roster
from conditions.errors import NumboothError, in_words, nearest
from conditions.study.study_file import Study, Visit
from experiments.visits.corrections.log import moment, tidy_reason
from experiments.visits.design import Design, design_of, save_design, saved_design
from experiments.visits.design_changes import changes_between
from experiments.visits.kept_names import refuse_new_names
from experiments.visits.roster import editing
from experiments.visits.steps import try_every_step


@dataclass(frozen=True)
class Pending:
    """How the study file differs from what the data folder holds it to."""

    before: Design
    now: Design
    lost_arms: Sequence[str]  # Those that people are in, or the design had, and the study file lacks.
    renamed: Mapping[str, str]  # Those of them that plainly have a new name: one new arm has the very same visits.

    @property
    def changes(self) -> list[str]:
        return changes_between(self.before, self.now, self.renamed)

    @property
    def new_arms(self) -> list[str]:
        return [arm for arm in self.now.arms if arm not in self.before.arms]


def pending_changes(study: Study, out: Path) -> Pending:
    """Compare the study with its design. Until someone real has a place, there is none, and nothing has changed."""
    folder = DataFolder(out)
    now = design_of(study)
    before = (saved_design(out) if folder.roster else None) or now
    closed = [arm for amendment in folder.records.amendments for arm in (amendment.arms_closed or "").split()]
    in_use = [entry.arm for entry in folder.roster.values() if entry.arm not in closed]
    lost = [arm for arm in dict.fromkeys([*before.arms, *in_use]) if arm not in now.arms]
    added = [arm for arm in now.arms if arm not in before.arms]
    renamed = {}
    for old in (arm for arm in lost if arm in before.arms):
        alike_new = [arm for arm in added if now.arms[arm] == before.arms[old]]
        alike_old = [arm for arm in lost if before.arms.get(arm) == before.arms[old]]
        if len(alike_new) == len(alike_old) == 1:
            renamed[old] = alike_new[0]
    return Pending(before, now, lost, renamed)


def unchanged_design(study: Study, out: Path) -> Design:
    """Give the study's design, or refuse to go on if it has changed and that is not logged."""
    pending = pending_changes(study, out)
    if pending.changes:
        raise NumboothError(
            "\n".join(
                [
                    "The study has changed since its participants began:",
                    *(f"  {change}" for change in pending.changes),
                    "If that was not meant, change it back. If it was, log it with --amend REASON, or with Amend on "
                    "the start screen.",
                ]
            )
        )
    return pending.now


def amend(study: Study, out: Path, reason: str, same_arms: Mapping[str, str | None]) -> list[str]:
    """Log what has changed, and hold the study to its new design. Returns the changes, or nothing if there are none.

    `same_arms` gives the new name of an arm that was renamed, or None for one that was closed. The folders of booths
    inside `out` are amended too.
    """
    if not (why := tidy_reason(reason)):
        raise NumboothError("An amendment needs a reason, which the report's Method section will give.")
    try_every_step(study, None)  # A mistake is not worth logging.
    pendings = {folder: pending_changes(study, folder) for folder in DataFolder(out).folders_with_a_roster}
    for old, new in same_arms.items():
        if not any(old in pending.lost_arms for pending in pendings.values()):
            raise NumboothError(f"No arm '{old}' has gone from the study file. Write --same-arm OLD=NEW.")
        if new and new not in study.file.arms:
            raise NumboothError(f"The study file has no arm '{new}'. {nearest(new, study.file.arms)}")
    # Everything that can be refused comes before anything is written.
    renamed = {}
    for folder, pending in pendings.items():
        refuse_new_names(pending.before, pending.now, folder)
        renamed[folder] = _renamed_arms(pending, same_arms, DataFolder(folder))
    changes = []
    for folder, pending in pendings.items():
        changes += _amend_folder(folder, pending, why, renamed[folder])
    return list(dict.fromkeys(changes))


def _amend_folder(out: Path, pending: Pending, reason: str, renamed: Mapping[str, str]) -> list[str]:
    closed = [arm for arm in pending.lost_arms if arm not in renamed]
    changes = changes_between(pending.before, pending.now, renamed)
    changes += [f"The arm {arm} was taken out." for arm in closed if arm not in pending.before.arms]
    if not (changes or (out / DESIGN).exists()):
        changes = ["The design before that is not on file, so the changes cannot be listed."]  # Numbooth 1 saved none.
    if not changes:
        return []
    amendment = Amendment(
        time=moment(),
        reason=reason,
        changes=" ".join(changes),
        enrolled=len(DataFolder(out).roster),
        arms_renamed=" ".join(f"{old}={new}" for old, new in renamed.items()) or None,
        arms_closed=" ".join(closed) or None,
    )
    # The design is saved last. If a file is open in a spreadsheet, the study stays stopped and this can be done again.
    if amendment.changes not in [one.changes for one in read_amendments(versions_of(AMENDMENTS, out))[-1:]]:
        with editing(out / AMENDMENTS):
            file = open_amendments(out / AMENDMENTS)
            file.add({name: "" if value is None else str(value) for name, value in asdict(amendment).items()})
            file.save()
    for roster in versions_of(ROSTER, out):  # A sync tool's copy would otherwise seem to differ from it.
        _update_roster(roster, pending, renamed)
    save_design(out, pending.now)
    return changes


def _renamed_arms(pending: Pending, same_arms: Mapping[str, str | None], folder: DataFolder) -> dict[str, str]:
    decided = {**pending.renamed, **{old: new for old, new in same_arms.items() if old in pending.lost_arms}}
    renamed = {old: new for old, new in decided.items() if new}
    unclaimed = [arm for arm in pending.new_arms if arm not in renamed.values()]
    for old in (arm for arm in pending.lost_arms if arm not in decided and unclaimed):
        raise NumboothError(
            f"The arm {old} has gone, and {in_words(unclaimed)} is new. If it was renamed, add --same-arm "
            f"{old}={unclaimed[0]}. If it was closed, add --closed-arm {old}."
        )
    for arm in pending.new_arms:
        # Earlier runs still carry that name, and could no longer be told from the new arm's.
        its_name_now = folder.records.arm_now(arm)
        if its_name_now != arm and renamed.get(its_name_now) != arm:
            raise NumboothError(f"{arm} was an earlier name of the arm {its_name_now}. Give the new arm another name.")
    return renamed


def _update_roster(path: Path, pending: Pending, renamed: Mapping[str, str]) -> None:
    """Everyone keeps their arm and the visits that they have done, whatever those are now called or numbered."""
    records = DataFolder(path.parent).records
    visits_before = {renamed.get(arm, arm): visits for arm, visits in pending.before.arms.items()}
    with editing(path):
        file, roster = open_roster(path)
        for row, entry in roster.values():
            arm = records.arm_now(entry.arm)
            file.set(row, "arm", arm)
            if arm in visits_before and arm in pending.now.arms:
                visits_done = _renumbered(entry.visits_done, visits_before[arm], pending.now.arms[arm])
                file.set(row, "visits_done", str(visits_done))
        file.save()


def _renumbered(visits_done: int, before: Sequence[Visit], now: Sequence[Visit]) -> int:
    """The place, among today's visits, of the last that someone did."""
    names_before, names_now = (numbered_repeats([visit.timepoint for visit in visits]) for visits in (before, now))
    still_there = [name for name in names_before[:visits_done] if name in names_now]
    return names_now.index(still_there[-1]) + 1 if still_there else 0
