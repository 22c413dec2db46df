"""Holding a study that is under way to its design, and logging a change that is meant."""

import contextlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from analysis.cohort.timepoints import numbered_repeats
from analysis.records.amendments import Amendment, open_amendments, read_amendments
from analysis.records.data_folder import DataFolder
from analysis.records.files import AMENDMENTS, DESIGN, ROSTER, versions_of
from analysis.records.roster import open_roster
from conditions.errors import NumboothError, did_you_mean, in_words
from conditions.study.study_file import Study, Visit
from conditions.tables.decoding import read_bytes
from conditions.tables.writing import replace_file
from experiments.visits.corrections.log import tidy_reason, timestamp
from experiments.visits.design import Design, current_design, save_design, saved_design
from experiments.visits.design_changes import changes_between
from experiments.visits.kept_names import refuse_new_names
from experiments.visits.roster import editing
from experiments.visits.steps import try_every_step

ArmDecisions = Mapping[str, str | None]  # For an arm that has gone: its new name, or None if it was closed.


@dataclass(frozen=True)
class DesignComparison:
    """Says how the study file differs from the design that a data folder holds it to."""

    before: Design
    now: Design
    lost_arms: Sequence[str]  # Those that participants are in, or that the design had, and that the study file lacks.
    plainly_renamed: Mapping[str, str]  # The new name of a lost arm, where just one new arm has the very same visits.

    @property
    def changes(self) -> list[str]:
        """List the differences in sentences. The list is empty if the study is unchanged."""
        return changes_between(self.before, self.now, self.plainly_renamed)

    @property
    def new_arms(self) -> list[str]:
        """List the arms that the study file has and the design had not."""
        return [arm for arm in self.now.arms if arm not in self.before.arms]


def compare_with_saved_design(study: Study, data_folder: Path) -> DesignComparison:
    """Compare the study with its design. Until someone real has a place, there is none, and nothing has changed."""
    folder = DataFolder(data_folder)
    now = current_design(study)
    saved = saved_design(data_folder) if folder.roster else None
    before = saved or now

    closed_arms = []
    for amendment in folder.records.amendments:
        closed_arms += (amendment.arms_closed or "").split()
    arms_in_use = [entry.arm for entry in folder.roster.values() if entry.arm not in closed_arms]
    known_arms = dict.fromkeys([*before.arms, *arms_in_use])
    lost_arms = [arm for arm in known_arms if arm not in now.arms]
    return DesignComparison(before, now, lost_arms, _plainly_renamed_arms(before, now))


def _plainly_renamed_arms(before: Design, now: Design) -> dict[str, str]:
    """Pair an arm that has gone with a new arm, where no other lost or new arm has the same visits as these two."""
    lost_arms = [arm for arm in before.arms if arm not in now.arms]
    new_arms = [arm for arm in now.arms if arm not in before.arms]
    new_names = {}
    for lost_arm in lost_arms:
        visits = before.arms[lost_arm]
        lost_with_these_visits = [arm for arm in lost_arms if before.arms[arm] == visits]
        new_with_these_visits = [arm for arm in new_arms if now.arms[arm] == visits]
        if len(lost_with_these_visits) == 1 and len(new_with_these_visits) == 1:
            new_names[lost_arm] = new_with_these_visits[0]
    return new_names


def unchanged_design(study: Study, data_folder: Path) -> Design:
    """Return the study's design, or refuse to go on if it has changed and the change is not logged."""
    comparison = compare_with_saved_design(study, data_folder)
    if not comparison.changes:
        return comparison.now
    lines = ["The study has changed since its participants began:"]
    lines += [f"  {change}" for change in comparison.changes]
    lines.append(
        "If that was not meant, change it back. If it was, log it with --amend REASON, or with Amend on the start "
        "screen."
    )
    raise NumboothError("\n".join(lines))


def amend(study: Study, data_folder: Path, reason: str, arm_decisions: ArmDecisions) -> list[str]:
    """Log what has changed, hold the study to its new design, and return the changes, of which there may be none.

    The folders of booths inside the data folder are amended too.
    """
    logged_reason = tidy_reason(reason)
    if not logged_reason:
        raise NumboothError("An amendment needs a reason. Say why the study was changed.")
    try_every_step(study, None)  # A mistake is not worth logging.
    folders = DataFolder(data_folder).folders_with_a_roster
    comparisons = {folder: compare_with_saved_design(study, folder) for folder in folders}

    # Everything that can be refused comes before anything is written.
    _check_arm_decisions(study, arm_decisions, comparisons.values())
    new_arm_names_by_folder = {}
    for folder, comparison in comparisons.items():
        refuse_new_names(comparison.before, comparison.now, folder)
        new_arm_names = _new_arm_names(comparison, arm_decisions)
        _refuse_a_reused_arm_name(folder, comparison, new_arm_names)
        new_arm_names_by_folder[folder] = new_arm_names

    changes = []
    for folder, comparison in comparisons.items():
        changes += _amend_folder(folder, comparison, logged_reason, new_arm_names_by_folder[folder])
    return list(dict.fromkeys(changes))


def _check_arm_decisions(study: Study, arm_decisions: ArmDecisions, comparisons: Collection[DesignComparison]) -> None:
    for old, new in arm_decisions.items():
        if not any(old in comparison.lost_arms for comparison in comparisons):
            raise NumboothError(f"No arm '{old}' has gone from the study file. Write --same-arm OLD=NEW.")
        if new and new not in study.file.arms:
            raise NumboothError(f"The study file has no arm '{new}'. {did_you_mean(new, study.file.arms)}")


def _new_arm_names(comparison: DesignComparison, arm_decisions: ArmDecisions) -> dict[str, str]:
    """Return the new name of each renamed arm. Refuse to guess whether an arm was renamed or closed."""
    decided: dict[str, str | None] = dict(comparison.plainly_renamed)
    for old, new in arm_decisions.items():
        if old in comparison.lost_arms:
            decided[old] = new
    new_arm_names = {old: new for old, new in decided.items() if new}

    undecided_arms = [arm for arm in comparison.lost_arms if arm not in decided]
    unclaimed_arms = [arm for arm in comparison.new_arms if arm not in new_arm_names.values()]
    if undecided_arms and unclaimed_arms:
        old = undecided_arms[0]
        raise NumboothError(
            f"The arm {old} has gone, and {in_words(unclaimed_arms)} is new. If it was renamed, add --same-arm "
            f"{old}={unclaimed_arms[0]}. If it was closed, add --closed-arm {old}."
        )
    return new_arm_names


def _refuse_a_reused_arm_name(
    data_folder: Path, comparison: DesignComparison, new_arm_names: Mapping[str, str]
) -> None:
    """Refuse a new arm under another arm's earlier name, which that arm's earlier runs still carry."""
    records = DataFolder(data_folder).records
    for arm in comparison.new_arms:
        present_name = records.arm_now(arm)
        is_renamed_back = new_arm_names.get(present_name) == arm
        if present_name != arm and not is_renamed_back:
            raise NumboothError(f"{arm} was an earlier name of the arm {present_name}. Give the new arm another name.")


def _amend_folder(
    data_folder: Path, comparison: DesignComparison, reason: str, new_arm_names: Mapping[str, str]
) -> list[str]:
    """Amend one folder's log, rosters and design, and return the changes."""
    closed_arms = [arm for arm in comparison.lost_arms if arm not in new_arm_names]
    changes = changes_between(comparison.before, comparison.now, new_arm_names)
    changes += [f"The arm {arm} was taken out." for arm in closed_arms if arm not in comparison.before.arms]
    if not changes:
        if (data_folder / DESIGN).exists():
            return []
        changes = ["The design before that is not on file, so the changes cannot be listed."]  # Numbooth 1 saved none.

    amendment = Amendment(
        time=timestamp(),
        reason=reason,
        changes=" ".join(changes),
        enrolled=len(DataFolder(data_folder).roster),
        arms_renamed=" ".join(f"{old}={new}" for old, new in new_arm_names.items()) or None,
        arms_closed=" ".join(closed_arms) or None,
    )
    _log_amendment(data_folder, amendment)
    rosters = versions_of(ROSTER, data_folder)  # With a sync tool's copies, which would otherwise seem to differ.
    # The design is saved last. If a file is open in a spreadsheet, the study stays stopped and this can be done again.
    with _put_back_on_failure(rosters):
        for roster_path in rosters:
            _update_roster(roster_path, comparison, new_arm_names)
        save_design(data_folder, comparison.now)
    return changes


@contextlib.contextmanager
def _put_back_on_failure(rosters: Sequence[Path]) -> Iterator[None]:
    """Undo the block's changes to the rosters if it fails. A second attempt would renumber their visits twice."""
    contents_before = {path: read_bytes(path) for path in rosters}
    try:
        yield
    except BaseException:
        for path, content in contents_before.items():
            if read_bytes(path) != content:
                with editing(path):
                    replace_file(path, content)
        raise


def _log_amendment(data_folder: Path, amendment: Amendment) -> None:
    """Add an amendment to the log, unless an attempt that failed later on has just added it."""
    logged = read_amendments(versions_of(AMENDMENTS, data_folder))
    # The words for the changes are not enough to tell: two edits of one file are described alike.
    if logged and replace(logged[-1], time=amendment.time) == amendment:
        return
    with editing(data_folder / AMENDMENTS):
        table = open_amendments(data_folder / AMENDMENTS)
        table.add({name: "" if value is None else str(value) for name, value in asdict(amendment).items()})
        table.save()


def _update_roster(path: Path, comparison: DesignComparison, new_arm_names: Mapping[str, str]) -> None:
    """Let everyone keep their arm and the visits that they have done, whatever those are now called or numbered."""
    records = DataFolder(path.parent).records
    arms_before = {new_arm_names.get(arm, arm): visits for arm, visits in comparison.before.arms.items()}
    arms_now = comparison.now.arms
    with editing(path):
        table, roster = open_roster(path)
        for row, entry in roster.values():
            arm = records.arm_now(entry.arm)
            table.set(row, "arm", arm)
            if arm in arms_before and arm in arms_now:
                visits_done = _renumbered(entry.visits_done, arms_before[arm], arms_now[arm])
                table.set(row, "visits_done", str(visits_done))
        table.save()


def _renumbered(visits_done: int, visits_before: Sequence[Visit], visits_now: Sequence[Visit]) -> int:
    """Return the place, among the arm's present visits, of the last that a participant did. It is 0 if none is left."""
    names_before = numbered_repeats([visit.timepoint for visit in visits_before])
    names_now = numbered_repeats([visit.timepoint for visit in visits_now])
    for name in reversed(names_before[:visits_done]):
        if name in names_now:
            return names_now.index(name) + 1
    return 0
