"""Working out how far each participant has got in a study, for `numbooth status`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.records.consent import decisions_of
from analysis.records.data_folder import DataFolder, ParticipantStatus
from analysis.records.files import PARTICIPANTS
from analysis.records.problems import Problems
from analysis.records.roster import RosterEntry
from analysis.records.run_format.meta import Meta
from analysis.records.saved_runs import ids_with_a_folder, saved_runs
from conditions.config.ids import folded
from conditions.errors import NumboothError, counted_as
from conditions.study.study_file import Study
from experiments.visits.roster import still_to_come
from experiments.visits.schedule import (
    AllVisitsDone,
    is_declined_consent,
    next_appointment,
    steps_done,
    steps_left,
    study_runs,
)
from experiments.visits.timetable import timetable

FINISHED = "finished"
UNFINISHED = "unfinished"  # In the middle of a visit.


@dataclass(frozen=True)
class Attendance:
    """Says how far one participant has got."""

    participant: str
    state: str  # Such as FINISHED, UNFINISHED, "due" or "withdrawn".
    detail: str = ""
    last_seen: str = ""  # A date.
    arm: str | None = None  # None for someone without a place in the roster.
    visits_done: frozenset[int] = frozenset()  # Each by its place in the arm, from 1.


def attendance_of_enrolled(study: Study, folder: DataFolder, simulated: bool, problems: Problems) -> list[Attendance]:
    """Describe everyone with a place, except those whose data were deleted. Unreadable files go into `problems`."""
    attendances = []
    for entry, booth_folder in folder.places.values():
        if entry.is_anonymous:
            continue
        # These two stand if the participant's files cannot be read.
        visits_done = _visits_in_roster(entry)
        last_seen = ""
        try:
            runs = study_runs(booth_folder, entry.participant, simulated)
            decisions = decisions_of(booth_folder, entry.participant, simulated)
            person = folder.records.person(entry.participant, decisions)
            visits_done = _visits_done(study, entry, runs)
            if person.has_left:
                state, detail = _how_they_left(person)
            else:
                state, detail = _what_comes_next(study, booth_folder, entry.participant, simulated)
            last_seen = _last_day_of(runs)
        except NumboothError as error:
            problems.add("error", entry.participant, str(error))
            state = "cannot be read"
            detail = ""
        attendances.append(Attendance(entry.participant, state, detail, last_seen, entry.arm, frozenset(visits_done)))
    return attendances


def _visits_in_roster(entry: RosterEntry) -> set[int]:
    return set(range(1, entry.visits_done + 1))


def _visits_done(study: Study, entry: RosterEntry, runs: Sequence[Meta]) -> set[int]:
    """Return the numbers of the visits that the roster counts, corrected by what the runs show."""
    done = _visits_in_roster(entry)
    if entry.arm not in study.file.arms:
        return done
    slots = timetable(study, entry.arm, runs)
    attended = [slot.number for slot in slots if steps_done(runs, slot.session)]
    furthest = max([entry.visits_done, *attended])
    for slot in slots:
        # Without earlier runs here, a visit that has none may only have been saved somewhere else.
        has_earlier_runs = any(meta.session < slot.session for meta in runs)
        if not steps_left(study, entry, slot, runs):
            done.add(slot.number)
        elif slot.number < furthest and has_earlier_runs and slot.number not in attended:
            done.discard(slot.number)  # It was skipped with --session, or added when they were already past it.
    return done


def _how_they_left(person: ParticipantStatus) -> tuple[str, str]:
    """Return the state and its detail, for a participant who withdrew or declined."""
    about_data = "their data count" if person.allows_use else "their data do not count"
    if person.withdrawal:
        return "withdrawn", f"{person.withdrawal.reason}; {about_data}"
    return "declined", f"the consent form of visit {person.sessions_declined[0]}; {about_data}"


def _what_comes_next(study: Study, booth_folder: Path, participant: str, simulated: bool) -> tuple[str, str]:
    """Return the state and its detail, for a participant who is still in the study."""
    try:
        appointment = next_appointment(study, booth_folder, participant, simulated=simulated)
    except AllVisitsDone:
        return FINISHED, ""
    assert appointment
    state = "due"
    detail = appointment.describe()
    if appointment.unfinished or len(appointment.steps) < len(appointment.visit.steps):
        state = UNFINISHED
        detail += f", {counted_as(len(appointment.steps), 'step')} left"
    if appointment.too_early:
        detail += f", not before {appointment.too_early.first_day}"
    if appointment.lacks_consent:
        detail += ", consent first"
    return state, detail


def _last_day_of(runs: Sequence[Meta]) -> str:
    days = []
    for meta in runs:
        days += [_day_of(segment.started_at) for segment in meta.segments]
    return max(days, default="")


def _day_of(iso_time: str) -> str:
    return iso_time[: len("YYYY-MM-DD")]


def attendance_of_unenrolled(folder: DataFolder, problems: Problems) -> list[Attendance]:
    """Describe everyone who has runs of the study but no place in it. Unreadable files go into `problems`."""
    attendances = []
    for participant in sorted(ids_with_a_folder(folder.path)):
        if folded(participant) in folder.places:
            continue
        try:
            attendance = _attendance_without_a_place(folder.path, participant)
        except NumboothError as error:
            problems.add("error", participant, str(error))
            continue
        if attendance:
            attendances.append(attendance)
    return attendances


def _attendance_without_a_place(data_folder: Path, participant: str) -> Attendance | None:
    meta_by_files = {files: meta for files, meta in saved_runs(data_folder, participant, None) if meta.step}
    if not meta_by_files:
        return None
    latest_files = max(meta_by_files, key=lambda files: meta_by_files[files].started_at)
    latest_meta = meta_by_files[latest_files]
    last_seen = _day_of(latest_meta.started_at)
    has_declined = is_declined_consent(latest_files, latest_meta)
    if any(meta.arm for meta in meta_by_files.values()):
        return Attendance(participant, "not in the roster", last_seen=last_seen)
    if has_declined:
        return Attendance(participant, "declined", last_seen=last_seen)
    return Attendance(participant, UNFINISHED, "before the allocation", last_seen)


def attendance_of_listed(folder: DataFolder, problems: Problems) -> list[Attendance]:
    """Describe everyone whom participants.tsv lists, and who has not come yet."""
    try:
        return [Attendance(participant, "still to come") for participant in still_to_come(folder.path)]
    except NumboothError as error:
        problems.add("error", PARTICIPANTS, str(error))
        return []
