"""`numbooth status`: how a study stands. No arm is shown beside an ID."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.cohort import timepoints
from analysis.cohort.cohort import Cohort, cohort_of
from analysis.cohort.counting import reason_in_words, why_person_does_not_count
from analysis.cohort.rules import Rules
from analysis.cohort.tally import runs_sentences
from analysis.reading.questionnaire_items import questionnaires_of
from analysis.reading.trials import read_trials, usable_scorers
from analysis.records.consent import decisions_of
from analysis.records.corrections import InForce
from analysis.records.data_folder import DataFolder
from analysis.records.files import DESIGN
from analysis.records.problems import Problems
from analysis.records.roster import Entry
from analysis.records.saved_runs import ids_with_a_folder, saved_runs
from analysis.report.formatting import DASH, Table
from analysis.statistics.plan import plan_for
from conditions.config.ids import folded
from conditions.errors import NumboothError, counted_as
from conditions.study.study_file import Study
from experiments.session.claims import last_check
from experiments.session.kept_results import results_in
from experiments.visits.amending import pending_changes
from experiments.visits.corrections.journal import finish_pending
from experiments.visits.outcomes import remarks_on
from experiments.visits.schedule import AllDone, has_declined, next_appointment, steps_done, steps_left, study_runs
from experiments.visits.timetable import timetable


@dataclass(frozen=True)
class Status:
    lines: Sequence[str]
    tables: Sequence[Table]
    troubles: Sequence[str]


@dataclass(frozen=True)
class _Person:
    entry: Entry
    visits_done: set[int]
    state: str  # Empty once they have finished.
    detail: str = ""
    last_seen: str = ""


def status_of(study: Study, out: Path) -> Status:
    """Work out how a study stands. It counts runs by the same rules as `analyze`."""
    lines, problems = finish_pending(out), Problems()
    folder = DataFolder(out)
    cohort = _cohort(study, folder, problems)
    kinds = {simulated for _, simulated in cohort.identities.people}
    simulated = kinds == {1}
    entries = [entry for entry, _ in folder.places.values()]
    people = [
        _person(study, booth_folder, entry, folder=folder, simulated=simulated, problems=problems)
        for entry, booth_folder in folder.places.values()
        if not entry.is_anonymous
    ]
    rows = [[one.entry.participant, one.state, one.detail, one.last_seen] for one in people if one.state]
    rows += _without_a_place(out, set(folder.places), problems)
    rows.sort(key=lambda row: row[1] != "unfinished")
    finished = sum(not one.state for one in people)
    lines.append(
        f"{study.file.name}{' (SIMULATED data)' if simulated else ''}: {len(entries)} allocated, {finished} finished."
    )
    if cohort.tasks:
        lines += runs_sentences(list(cohort.tasks.values()), simulated)
    lines.append(f"Last booth check: {last_check(out)[1]}.")
    tables = [
        _counts(study, entries, people, folder.records.corrections, counted=_counted_ids(cohort, simulated)),
        Table("Who is due, unfinished or withdrawn", ["ID", "State", "", "Last seen"], rows, 4),
        Table("Runs that are flagged or do not count", ["ID", "Visit", "Task", "Run", "Why"], _flagged(cohort), 5),
    ]
    troubles = [*_unlogged_changes(study, folder), *(f"{one.file}: {one.message}" for one in problems.errors)]
    return Status(lines, [table for table in tables if table.rows], troubles)


def _cohort(study: Study, folder: DataFolder, problems: Problems) -> Cohort:
    scorers = usable_scorers(study.folder, problems)
    try:
        rules = plan_for(study, Path("the study file"), Rules(), scorers).rules
    except NumboothError as error:
        problems.add("error", "plan", f"{error} The runs were counted without it.")
        rules = Rules()
    read = {}
    if folder.path.is_dir():
        questionnaires = questionnaires_of(study, problems)
        read = read_trials([folder.path], scorers, problems, every_column=False, questionnaires=questionnaires)
    return cohort_of(read, [folder.path], folder.records, problems, rules=rules, study=study)


def _counted_ids(cohort: Cohort, simulated: bool) -> set[str]:
    runs = (task.counted[task.counted["simulated"] == int(simulated)] for task in cohort.tasks.values())
    return {folded(participant) for own in runs for participant in own["participant"]}


def _unlogged_changes(study: Study, folder: DataFolder) -> list[str]:
    try:
        held = [out for out in folder.folders_with_a_roster if (out / DESIGN).exists()]
        if changes := dict.fromkeys(change for out in held for change in pending_changes(study, out).changes):
            return [f"No visit can begin until this is changed back, or logged as an amendment. {' '.join(changes)}"]
    except NumboothError as error:
        return [str(error)]
    return []


def _person(
    study: Study, out: Path, entry: Entry, *, folder: DataFolder, simulated: bool, problems: Problems
) -> _Person:
    """`out` is their own booth's folder, which may lie inside `folder`."""
    done = set(range(1, entry.visits_done + 1))
    try:
        metas = study_runs(out, entry.participant, simulated)
        person = folder.records.person(entry.participant, decisions_of(out, entry.participant, simulated))
        last_seen = max((segment.started_at[:10] for meta in metas for segment in meta.segments), default="")
        slots = timetable(study, entry.arm, metas) if entry.arm in study.file.arms else []
        furthest = max([entry.visits_done, *(slot.number for slot in slots if steps_done(metas, slot.session))])
        for slot in slots:
            has_earlier_runs = any(meta.session < slot.session for meta in metas)
            if not steps_left(study, entry, slot, metas):
                done.add(slot.number)
            elif slot.number < furthest and has_earlier_runs and not steps_done(metas, slot.session):
                done.discard(slot.number)  # It was skipped with --session, or added when they were already past it.
        data = "their data count" if person.allows_use else "their data do not count"
        if person.withdrawal:
            return _Person(entry, done, "withdrawn", f"{person.withdrawal.reason}; {data}", last_seen)
        if person.sessions_declined:
            detail = f"the consent form of visit {person.sessions_declined[0]}; {data}"
            return _Person(entry, done, "declined", detail, last_seen)
        due = next_appointment(study, out, entry.participant, simulated=simulated)
    except AllDone:
        return _Person(entry, done, "")
    except NumboothError as error:
        problems.add("error", entry.participant, str(error))
        return _Person(entry, done, "cannot be read")
    assert due
    is_begun = due.unfinished or len(due.steps) < len(due.visit.steps)
    left = f", {counted_as(len(due.steps), 'step')} left" if is_begun else ""
    left += ", consent first" if due.lacks_consent else ""
    return _Person(entry, done, "unfinished" if is_begun else "due", due.describe() + left, last_seen)


def _without_a_place(out: Path, enrolled: set[str], problems: Problems) -> list[list[str]]:
    rows = []
    for participant in sorted(one for one in ids_with_a_folder(out) if folded(one) not in enrolled):
        try:
            if runs := [run for run in saved_runs(out, participant, None) if run[1].step]:
                last = max(runs, key=lambda run: run[1].started_at)
                state = ["declined", ""] if has_declined(*last) else ["unfinished", "before the allocation"]
                state = ["not in the roster", ""] if any(meta.arm for _, meta in runs) else state
                rows.append([participant, *state, last[1].started_at[:10]])
        except NumboothError as error:
            problems.add("error", participant, str(error))
    return rows


def _counts(
    study: Study, entries: Sequence[Entry], people: Sequence[_Person], corrections: InForce, counted: set[str]
) -> Table:
    arms = list(dict.fromkeys([*study.file.arms, *(entry.arm for entry in entries)]))
    planned = {arm: timepoints.planned(study, arm) for arm in study.file.arms}

    def row(label: str, counts: Mapping[str, int]) -> list[object]:
        return [label, *(counts.get(arm, 0) for arm in arms)]

    rows = [row("Allocated", Counter(entry.arm for entry in entries))]
    for name in timepoints.of_study(study):
        sessions = {arm: own.index(name) + 1 for arm, own in planned.items() if name in own}
        counts = Counter(one.entry.arm for one in people if sessions.get(one.entry.arm) in one.visits_done)
        rows.append([f"Did {name}", *(counts[arm] if arm in sessions else DASH for arm in arms)])
    others = {
        "Withdrew": [entry for entry in entries if folded(entry.participant) in corrections.withdrawn],
        "Withdrew, data deleted": [entry for entry in entries if entry.is_anonymous],
        "Excluded": [entry for entry in entries if folded(entry.participant) in corrections.excluded_people],
    }
    rows += [row(label, Counter(entry.arm for entry in own)) for label, own in others.items() if own]
    rows.append(row("Counted", Counter(entry.arm for entry in entries if folded(entry.participant) in counted)))
    return Table("People per arm and visit", ["", *arms], rows)


def _flagged(cohort: Cohort) -> list[list[object]]:
    """Someone none of whose runs can count gets one row for them all."""
    rows: list[list[object]] = []
    people = {}
    for result in (result for task in cohort.tasks.values() for result in results_in(task)):
        run = result.score
        if personal := why_person_does_not_count((run["participant"], run["simulated"]), cohort.identities):
            people[run["participant"]] = f"Does not count: {reason_in_words(*personal)}"
        elif remarks := remarks_on(result):
            rows.append([run["participant"], run["visit_name"], result.scorer.title, run["run"], remarks])
    rows += [[participant, "all", "", "", why] for participant, why in people.items()]
    return sorted(rows, key=lambda row: str(row[0]))
