"""`numbooth status`: how a study stands. No arm is shown beside an ID."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.cohort import timepoints
from analysis.cohort.cohort import Cohort, build_cohort
from analysis.cohort.counting import reason_in_words, why_person_does_not_count
from analysis.cohort.rules import Rules
from analysis.cohort.tally import runs_sentences
from analysis.reading.questionnaire_items import questionnaires_of
from analysis.reading.trials import read_trials, usable_scorers
from analysis.records.data_folder import DataFolder
from analysis.records.files import DESIGN
from analysis.records.problems import Problems
from analysis.records.roster import RosterEntry
from analysis.report.formatting import DASH, Table
from analysis.statistics.plan import build_plan
from conditions.config.ids import folded
from conditions.errors import NumboothError
from conditions.study.study_file import Study
from experiments.session.claims import last_check
from experiments.session.participant_results import results_in
from experiments.visits.amending import compare_with_saved_design
from experiments.visits.attendance import (
    FINISHED,
    UNFINISHED,
    Attendance,
    attendance_of_enrolled,
    attendance_of_listed,
    attendance_of_unenrolled,
)
from experiments.visits.corrections.journal import finish_interrupted_correction
from experiments.visits.outcomes import remarks_on


@dataclass(frozen=True)
class StudyStatus:
    """Holds what `numbooth status` and the status window show."""

    lines: Sequence[str]
    tables: Sequence[Table]
    troubles: Sequence[str]  # Changes that are not logged, and files that cannot be read.


def study_status(study: Study, data_folder: Path) -> StudyStatus:
    """Work out how a study stands. Runs are counted by the same rules as in `analyze`."""
    lines = finish_interrupted_correction(data_folder)
    problems = Problems()
    folder = DataFolder(data_folder)
    cohort = _read_cohort(study, folder, problems)
    simulated = _is_all_simulated(cohort)
    enrolled = attendance_of_enrolled(study, folder, simulated, problems)
    unenrolled = attendance_of_unenrolled(folder, problems)
    listed = attendance_of_listed(folder, problems)

    title = f"{study.file.name} (SIMULATED data)" if simulated else study.file.name
    finished = sum(attendance.state == FINISHED for attendance in enrolled)
    to_come = f", {len(listed)} still to come" if listed else ""
    lines.append(f"{title}: {len(folder.places)} allocated, {finished} finished{to_come}.")
    if cohort.tasks:
        lines += runs_sentences(list(cohort.tasks.values()), simulated)
    _, last_check_in_words = last_check(data_folder)
    lines.append(f"Last booth check: {last_check_in_words}.")

    tables = [
        _counts_table(study, folder, enrolled, _counted_ids(cohort, simulated)),
        _attendance_table([*enrolled, *unenrolled, *listed]),
        _flagged_runs_table(cohort),
    ]
    troubles = _unlogged_changes(study, folder)
    troubles += [f"{error.file}: {error.message}" for error in problems.errors]
    return StudyStatus(lines, [table for table in tables if table.rows], troubles)


def _read_cohort(study: Study, folder: DataFolder, problems: Problems) -> Cohort:
    scorers = usable_scorers(study.folder, problems)
    try:
        rules = build_plan(study, Path("the study file"), Rules(), scorers).rules
    except NumboothError as error:
        problems.add("error", "plan", f"{error} The runs were counted without it.")
        rules = Rules()
    trials_by_task = {}
    if folder.path.is_dir():
        questionnaires = questionnaires_of(study, problems)
        trials_by_task = read_trials(
            [folder.path], scorers, problems, every_column=False, questionnaires=questionnaires
        )
    return build_cohort(trials_by_task, [folder.path], folder.records, problems, rules=rules, study=study)


def _is_all_simulated(cohort: Cohort) -> bool:
    """Say whether the cohort has model participants and no real ones."""
    simulated_flags = {simulated for _, simulated in cohort.identities.people}
    return simulated_flags == {1}


def _counted_ids(cohort: Cohort, simulated: bool) -> set[str]:
    """Return the folded ID of everyone who has a run that counts."""
    ids: set[str] = set()
    for task in cohort.tasks.values():
        runs = task.counted[task.counted["simulated"] == int(simulated)]
        ids.update(folded(participant) for participant in runs["participant"])
    return ids


def _unlogged_changes(study: Study, folder: DataFolder) -> list[str]:
    changes = []
    try:
        for booth_folder in folder.folders_with_a_roster:
            if (booth_folder / DESIGN).exists():
                changes += compare_with_saved_design(study, booth_folder).changes
    except NumboothError as error:
        return [str(error)]
    if not changes:
        return []
    sentences = " ".join(dict.fromkeys(changes))
    return [f"No visit can begin until this is changed back, or logged as an amendment. {sentences}"]


def _counts_table(study: Study, folder: DataFolder, enrolled: Sequence[Attendance], counted_ids: set[str]) -> Table:
    entries = [entry for entry, _ in folder.places.values()]
    arms_in_roster = [entry.arm for entry in entries]
    arms = list(dict.fromkeys([*study.file.arms, *arms_in_roster]))
    corrections = folder.records.corrections

    rows = [_count_by_arm("Allocated", entries, arms)]
    rows += _count_visits_by_arm(study, enrolled, arms)
    losses = {
        "Withdrew": [entry for entry in entries if folded(entry.participant) in corrections.withdrawn],
        "Withdrew, data deleted": [entry for entry in entries if entry.is_anonymous],
        "Excluded": [entry for entry in entries if folded(entry.participant) in corrections.excluded_people],
    }
    for label, lost_entries in losses.items():
        if lost_entries:
            rows.append(_count_by_arm(label, lost_entries, arms))
    counted_entries = [entry for entry in entries if folded(entry.participant) in counted_ids]
    rows.append(_count_by_arm("Counted", counted_entries, arms))
    return Table("People per arm and visit", ["", *arms], rows)


def _count_by_arm(label: str, entries: Sequence[RosterEntry], arms: Sequence[str]) -> list[object]:
    counts = Counter(entry.arm for entry in entries)
    return [label] + [counts[arm] for arm in arms]


def _count_visits_by_arm(study: Study, enrolled: Sequence[Attendance], arms: Sequence[str]) -> list[list[object]]:
    """Make a row for each timepoint, with how many in each arm have done it. An arm without it gets a dash."""
    timepoints_by_arm = {arm: timepoints.visits_of_arm(study, arm) for arm in study.file.arms}
    all_timepoints = timepoints.visits_of_study(study)
    rows = []
    for timepoint in all_timepoints:
        label = f"Did {timepoint}" if len(all_timepoints) > 1 else "Did the visit"
        row: list[object] = [label]
        for arm in arms:
            if timepoint in timepoints_by_arm.get(arm, ()):
                number = timepoints_by_arm[arm].index(timepoint) + 1
                row.append(sum(attendance.arm == arm and number in attendance.visits_done for attendance in enrolled))
            else:
                row.append(DASH)
        rows.append(row)
    return rows


def _attendance_table(attendances: Sequence[Attendance]) -> Table:
    """List everyone who has not finished the study, beginning with those in the middle of a visit."""
    unfinished = [attendance for attendance in attendances if attendance.state == UNFINISHED]
    others = [attendance for attendance in attendances if attendance.state not in (UNFINISHED, FINISHED)]
    rows = [
        [attendance.participant, attendance.state, attendance.detail, attendance.last_seen]
        for attendance in unfinished + others
    ]
    return Table("Who is due, unfinished or withdrawn", ["ID", "State", "", "Last seen"], rows, text_columns=4)


def _flagged_runs_table(cohort: Cohort) -> Table:
    """List the runs with a flag or that do not count. A participant who does not count gets one row for all theirs."""
    results = []
    for task in cohort.tasks.values():
        results += results_in(task)

    rows: list[list[object]] = []
    why_by_participant = {}
    for result in results:
        run = result.score
        personal_reason = why_person_does_not_count((run["participant"], run["simulated"]), cohort.identities)
        if personal_reason:
            why_by_participant[run["participant"]] = f"Does not count: {reason_in_words(*personal_reason)}"
            continue
        remarks = remarks_on(result)
        if remarks:
            rows.append([run["participant"], run["visit_name"], result.scorer.title, run["run"], remarks])
    for participant, why in why_by_participant.items():
        rows.append([participant, "all", "", "", why])
    rows.sort(key=lambda row: str(row[0]))
    return Table("Runs that are flagged or do not count", ["ID", "Visit", "Task", "Run", "Why"], rows, text_columns=5)
