"""`numbooth status`: how a study stands. No arm is shown beside an ID."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.reading.corrections import Standing
from analysis.reading.problems import Problems
from analysis.reading.roster import FILE_NAME, Entry, read_roster
from analysis.reading.trials import read_trials, usable_scorers
from analysis.report.formatting import DASH, Table
from analysis.statistics import timepoints
from conditions.errors import NumboothError, counted_as
from conditions.study.ids import folded
from conditions.study.study_file import Study
from experiments.session.data_folder import last_check, participants
from experiments.session.kept_results import scored_runs
from experiments.session.resume import saved_runs
from experiments.study.corrections.finding import folders_in, standing_under
from experiments.study.corrections.journal import finish_pending
from experiments.study.outcomes import flags_in_words
from experiments.study.schedule import (
    AllDone,
    has_declined,
    next_appointment,
    sessions_declined,
    steps_done,
    study_runs,
)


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
    lines, problems = finish_pending(out), Problems()
    places, standing = _places(out), standing_under(out)
    entries = [entry for entry, _ in places]
    flagged, simulated = _flagged(study, out, standing, problems)
    people = [
        _person(study, folder, one, standing=standing, simulated=simulated, problems=problems)
        for one, folder in places
        if not one.is_anonymous
    ]
    rows = [[one.entry.participant, one.state, one.detail, one.last_seen] for one in people if one.state]
    rows += _without_a_place(out, {folded(entry.participant) for entry in entries}, problems)
    rows.sort(key=lambda row: row[1] != "unfinished")
    finished = sum(not one.state for one in people)
    lines += [
        f"{study.file.name}{' (SIMULATED data)' if simulated else ''}: {len(entries)} allocated, {finished} finished.",
        f"Last booth check: {last_check(out)[1]}.",
    ]
    tables = [
        _counts(study, entries, people, standing),
        Table("Who is due, unfinished or withdrawn", ["ID", "State", "", "Last seen"], rows, 4),
        Table("Flagged or excluded runs", ["ID", "Visit", "Task", "Run", "Why"], flagged, 5),
    ]
    troubles = [f"{one.file}: {one.message}" for one in problems.errors]
    return Status(lines, [table for table in tables if table.rows], troubles)


def _places(out: Path) -> list[tuple[Entry, Path]]:
    """From every booth's folder that is inside. Where a roster was copied, each person's furthest row counts."""
    found: dict[str, tuple[Entry, Path]] = {}
    for folder in folders_in(out, FILE_NAME):
        for who, entry in read_roster(folder).items():
            if who not in found or entry.visits_done > found[who][0].visits_done:
                found[who] = (entry, folder)
    return list(found.values())


def _person(
    study: Study, out: Path, entry: Entry, *, standing: Standing, simulated: bool, problems: Problems
) -> _Person:
    who, done = folded(entry.participant), set(range(1, entry.visits_done + 1))
    try:
        metas, declined = study_runs(out, entry.participant, simulated), sessions_declined(out, entry.participant)
        last_seen = max((segment.started_at[:10] for meta in metas for segment in meta.segments), default="")
        visits = study.visits(entry.arm) if entry.arm in study.file.arms else []
        for number, visit in enumerate(visits, 1):
            complete = steps_done(metas, number)
            if complete >= set(visit.steps):
                done.add(number)
            elif number < entry.visits_done and not complete and any(meta.session < number for meta in metas):
                done.discard(number)  # It was skipped with --session.
        if who in standing.withdrawn:
            return _Person(entry, done, "withdrawn", standing.withdrawn[who], last_seen)
        if declined:
            return _Person(entry, done, "declined", f"the consent form of visit {declined[0]}", last_seen)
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
    for participant in sorted(one for one in participants(out) if folded(one) not in enrolled):
        try:
            if runs := [run for run in saved_runs(out, participant, None) if run[1].step]:
                last = max(runs, key=lambda run: run[1].started_at)
                state = ["declined", ""] if has_declined(*last) else ["unfinished", "before the allocation"]
                state = ["not in the roster", ""] if any(meta.arm for _, meta in runs) else state
                rows.append([participant, *state, last[1].started_at[:10]])
        except NumboothError as error:
            problems.add("error", participant, str(error))
    return rows


def _counts(study: Study, entries: Sequence[Entry], people: Sequence[_Person], standing: Standing) -> Table:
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
        "Withdrew": [entry for entry in entries if folded(entry.participant) in standing.withdrawn],
        "Withdrew, data deleted": [entry for entry in entries if entry.is_anonymous],
        "Excluded": [entry for entry in entries if folded(entry.participant) in standing.excluded_people],
    }
    rows += [row(label, Counter(entry.arm for entry in own)) for label, own in others.items() if own]
    return Table("People per arm and visit", ["", *arms], rows)


def _flagged(study: Study, out: Path, standing: Standing, problems: Problems) -> tuple[list[list[object]], bool]:
    """With whether all the runs are simulated."""
    rows: list[list[object]] = []
    kinds, people = set(), {}
    read = (
        read_trials([out], usable_scorers(study.folder, problems), problems, every_column=False) if out.is_dir() else {}
    )
    for data in read.values():
        kinds |= set(data.runs["simulated"])
        for run in (result.score for result in scored_runs(data, problems)):
            if reason := standing.excluded_people.get(folded(run["participant"])):
                people[run["participant"]] = reason
                continue
            reason = standing.excluded_runs.get(run["run_id"])
            if why := [*filter(None, [flags_in_words(data.scorer, run["flags"]), reason and f"Excluded: {reason}"])]:
                visit = run["timepoint"] or f"session {run['session']}"
                rows.append([run["participant"], visit, data.scorer.title, run["run"], ". ".join(why)])
    rows += [[participant, "all", "", "", f"Excluded: {reason}"] for participant, reason in people.items()]
    return sorted(rows, key=lambda row: str(row[0])), kinds == {1}
