"""Working out what comes next for a participant in a study, from the roster and the runs on disk."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from analysis.records.consent import decision_in
from analysis.records.data_folder import DataFolder
from analysis.records.files import ROSTER
from analysis.records.roster import RosterEntry
from analysis.records.run_format.meta import Meta, moment_of
from analysis.records.run_format.names import RunFiles
from analysis.records.saved_runs import saved_runs
from conditions.config.ids import folded
from conditions.errors import NumboothError, counted_as
from conditions.study.allocation import ordered_steps
from conditions.study.study_file import Study, Visit
from experiments.visits.timetable import Slot, timetable


class AllVisitsDone(NumboothError):
    """The participant has no visit left."""


@dataclass(frozen=True)
class TooEarly:
    """Says that a visit's `min_days` have not passed."""

    days_since: int  # Since the visit before.
    min_days: int
    first_day: date  # On which the visit may begin.

    def describe(self) -> str:
        """Word it for the operator and for the log."""
        return f"{counted_as(self.days_since, 'day')} after the visit before, where the study asks for {self.min_days}"


@dataclass(frozen=True)
class Appointment:
    """Describes the visit that is due for a participant who has a place in the study."""

    entry: RosterEntry  # Their row of the roster.
    number: int  # The visit's place in their arm, from 1.
    session: int  # The number in its file names. It equals `number`, unless the study's visits were amended.
    visits_in_arm: int
    visit: Visit
    steps: Sequence[str]  # Those still to do, in this participant's order.
    unfinished: Sequence[str]  # Those of `steps` that were begun.
    warnings: Sequence[str]
    lacks_consent: bool = False  # They are past the first visit, and were never asked there or declined.
    too_early: TooEarly | None = None

    def describe(self) -> str:
        """Name the visit for the operator. The arm is left out, so that this gives no more away than the tasks do."""
        return f"visit {self.number} of {self.visits_in_arm} ({self.visit.timepoint})"


@dataclass(frozen=True)
class OpeningLeft:
    """Lists what a participant has still to do of the opening, which is the first visit up to its consent."""

    steps: Sequence[str]
    unfinished: Sequence[str]  # Those of `steps` that were begun.


def is_declined_consent(files: RunFiles, meta: Meta) -> bool:
    """Say whether a run is a consent form on which the answer was no."""
    decision = decision_in(files, meta)
    return decision is not None and not decision.consented


def study_runs(data_folder: Path, participant: str, simulated: bool = False) -> list[Meta]:
    """List a participant's runs of the study's steps.

    A consent form that they declined is left out, so that it is asked again if they come back.
    """
    runs = saved_runs(data_folder, participant, None, simulated)
    return [meta for files, meta in runs if meta.step and not is_declined_consent(files, meta)]


def steps_done(runs: Sequence[Meta], session: int) -> set[str | None]:
    """Return the names of the steps that have a complete run in a session."""
    return {meta.step for meta in runs if meta.session == session and meta.status == "complete"}


def _steps_begun(runs: Sequence[Meta], session: int) -> set[str | None]:
    return {meta.step for meta in runs if meta.session == session}


def opening_left(study: Study, data_folder: Path, participant: str, simulated: bool = False) -> OpeningLeft:
    """Find the steps of the opening that a participant has still to do."""
    runs = study_runs(data_folder, participant, simulated)
    done = steps_done(runs, session=1)
    begun = _steps_begun(runs, session=1)
    steps = [name for name in study.opening() if name not in done]
    return OpeningLeft(steps, unfinished=[name for name in steps if name in begun])


def steps_left(study: Study, entry: RosterEntry, slot: Slot, runs: Sequence[Meta]) -> list[str]:
    """List the steps of a visit that a participant has still to do, in their own order."""
    done = steps_done(runs, slot.session)
    if slot.number == 1:
        # The opening is always saved as session 1, even if an amendment gave the first visit another session.
        done |= steps_done(runs, session=1) & set(study.opening())
    return [name for name in ordered_steps(study, slot.visit, entry.order) if name not in done]


def next_appointment(
    study: Study, out: Path, participant: str, session: int | None = None, simulated: bool = False
) -> Appointment | None:
    """Work out a participant's next visit from the data folder `out`, or the visit that `session` picks.

    Return None for a participant who has no place in the roster yet. Raise AllVisitsDone if they have finished.
    """
    folder = DataFolder(out)
    entry = folder.place_of(participant)
    runs = study_runs(out, participant, simulated)
    if entry is None:
        _refuse_a_second_place(folder, participant, runs)
        return None
    if entry.arm not in study.file.arms:
        raise NumboothError(f"The roster has {participant} in arm {entry.arm}, which the study file no longer has.")

    slots = timetable(study, entry.arm, runs)
    if session is None:
        slot = _next_slot(study, entry, slots, runs)
    else:
        # Asking for a visit by its number repeats its runs that were excluded.
        excluded = folder.records.corrections.excluded_runs
        runs = [meta for meta in runs if not (meta.session == session and meta.run_id in excluded)]
        slot = _slot_of_session(entry, slots, session)
        if not steps_left(study, entry, slot, runs):
            raise NumboothError(f"{participant} has already completed session {session}.")

    lacks_consent = slot.number > 1 and _is_first_consent_missing(study, entry, slots[0], runs)
    steps_asked_first = study.opening() if lacks_consent else ()
    earlier_slots = slots[: slot.number - 1]
    incomplete_slots = []
    for earlier in earlier_slots:
        if any(name not in steps_asked_first for name in steps_left(study, entry, earlier, runs)):
            incomplete_slots.append(earlier)
    sessions_declined = folder.person(participant, simulated).sessions_declined
    warnings = _warnings_about_earlier_visits(out, participant, earlier_slots, incomplete_slots, sessions_declined)

    steps = steps_left(study, entry, slot, runs)
    begun = _steps_begun(runs, slot.session)
    too_early = None
    if slot.visit.min_days and earlier_slots and not begun and not simulated:
        last_day = _last_day_before(earlier_slots, runs)
        if last_day:
            too_early = _too_early(last_day, slot.visit.min_days)
        else:
            warnings.append(f"min_days cannot be checked, since {participant}'s visit before is not in {out}.")
    return Appointment(
        entry=entry,
        number=slot.number,
        session=slot.session,
        visits_in_arm=len(slots),
        visit=slot.visit,
        steps=steps,
        unfinished=[name for name in steps if name in begun],
        warnings=warnings,
        lacks_consent=lacks_consent,
        too_early=too_early,
    )


def _last_day_before(earlier_slots: Sequence[Slot], runs: Sequence[Meta]) -> date | None:
    """Return the last day of the visit before, by the booth's calendar, or None if none of its runs is here."""
    days = []
    for meta in runs:
        if meta.session == earlier_slots[-1].session:
            days += [moment_of(segment.started_at).date() for segment in meta.segments]
    return max(days, default=None)


def _too_early(last_day: date, min_days: int) -> TooEarly | None:
    days_since = (date.today() - last_day).days
    if days_since >= min_days:
        return None
    return TooEarly(days_since, min_days, first_day=last_day + timedelta(days=min_days))


def _refuse_a_second_place(folder: DataFolder, participant: str, runs: Sequence[Meta]) -> None:
    """Refuse a participant who is not in this roster, but who has plainly been allocated before."""
    for meta in runs:
        if meta.arm:
            raise NumboothError(
                f"{participant} has data from arm {meta.arm} but is not in {folder.path / ROSTER}. Restore the roster, "
                "so that they are not allocated again."
            )
    for known_id, booth_folder in folder.ids_with_a_place.items():
        if folded(known_id) == folded(participant):
            raise NumboothError(
                f"{participant} already has a place in {booth_folder / ROSTER}. For that person, name its folder with "
                "--out. Give a new person another ID."
            )


def _next_slot(study: Study, entry: RosterEntry, slots: Sequence[Slot], runs: Sequence[Meta]) -> Slot:
    """Return the visit after the furthest that is finished, by the roster or by the runs."""
    visits_finished = entry.visits_done
    # It takes a complete step to have attended, so a visit opened by mistake and left at once moves nobody on.
    attended = [slot for slot in slots if steps_done(runs, slot.session)]
    if attended:
        latest = attended[-1]
        is_under_way = bool(steps_left(study, entry, latest, runs))
        finished_by_runs = latest.number - 1 if is_under_way else latest.number
        visits_finished = max(visits_finished, finished_by_runs)
    if visits_finished >= len(slots):
        all_visits = f"all {len(slots)} visits" if len(slots) > 1 else "the only visit"
        raise AllVisitsDone(f"{entry.participant} has done {all_visits} of the study.")
    return slots[visits_finished]


def _slot_of_session(entry: RosterEntry, slots: Sequence[Slot], session: int) -> Slot:
    for slot in slots:
        if slot.session == session:
            return slot
    raise NumboothError(f"{entry.participant}'s arm has {counted_as(len(slots), 'visit')}, and no session {session}.")


def _is_first_consent_missing(study: Study, entry: RosterEntry, first_slot: Slot, runs: Sequence[Meta]) -> bool:
    # If the roster counts their first visit and none of it is here, their consent is taken to be wherever the rest is.
    if entry.visits_done and not _steps_begun(runs, session=1):
        return False
    return any(study.step(name).consent for name in steps_left(study, entry, first_slot, runs))


def _warnings_about_earlier_visits(
    data_folder: Path,
    participant: str,
    earlier_slots: Sequence[Slot],
    incomplete_slots: Sequence[Slot],
    sessions_declined: Collection[int],
) -> list[str]:
    warnings = []
    missing_visits = []
    for slot in earlier_slots:
        # The first visit's consent needs no warning, since it is asked again.
        if slot.number > 1 and slot.session in sessions_declined:
            warnings.append(f"{participant} declined the consent form of visit {slot.number}. Escape ends this one.")
        elif slot in incomplete_slots:
            missing_visits.append(f"{slot.number} ({slot.visit.timepoint})")
    if missing_visits:
        warnings.append(
            f"{participant}'s data from visit {', '.join(missing_visits)} are missing from {data_folder}, or "
            "incomplete. Training goes on from what is there."
        )
    return warnings
