"""`numbooth study`: running one visit's steps in one window."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from analysis.records.corrections import Correction
from analysis.records.data_folder import DataFolder
from analysis.records.files import DESIGN
from analysis.records.run_format.names import PREFIX
from analysis.records.saved_runs import saved_runs
from analysis.report.formatting import Table
from analysis.scoring.unscored_forms import CONSENT
from conditions.config.booth_file import BoothFile
from conditions.config.ids import valid_id
from conditions.errors import NumboothError
from conditions.study.study_file import Study
from conditions.tables.disk_calls import delete
from experiments.booth.equipment.station import Station, open_station
from experiments.booth.playing.stage import Stage
from experiments.booth.timing.frame_loop import Stopped
from experiments.session.admission import Confirm, admit, id_notes
from experiments.session.request import PreparedRun, check_for_booth, prepare
from experiments.session.run_command import announce
from experiments.session.runner import perform, tell
from experiments.visits.amending import unchanged_design
from experiments.visits.corrections.journal import finish_correction_before_run
from experiments.visits.corrections.locks import reserved
from experiments.visits.corrections.log import log_correction, tidy_reason, timestamp
from experiments.visits.design import Design, save_design
from experiments.visits.outcomes import step_title, visit_table
from experiments.visits.overview import overview_steps, show_overview
from experiments.visits.roster import earlier_notes, enrol, remark_on_unlisted_id, save_details
from experiments.visits.schedule import Appointment, next_appointment
from experiments.visits.steps import DueStep, notices_of, opening_due, remarks_of, steps_due, try_every_step
from experiments.visits.strata import stratum_of


class VisitOutcome(NamedTuple):
    """Says how a visit went."""

    is_complete: bool
    table: Table | None  # Has a row for each step. None if the saved runs could not be read back.


def run_visit(
    study: Study,
    participant: str,
    session: int | None,
    out: Path,
    booth: BoothFile,
    resume: bool,
    confirm_new: Confirm | None = None,
    *,
    strata: Mapping[str, str] | None = None,
    early_reason: str | None = None,
) -> VisitOutcome:
    """Run a participant's next visit, or the visit that `session` picks, and save it in the data folder `out`.

    With `resume`, an unfinished step goes on where it stopped. `confirm_new` is asked about a new ID that looks like a
    known one. `strata` has values for the study's `stratify_by`. With `early_reason`, a visit may begin before its
    `min_days`. The steps are all checked before the window opens.
    """
    participant = valid_id(participant)
    tried_steps = try_every_step(study, booth)
    for note in finish_correction_before_run(out, participant):
        tell(note)
    design = unchanged_design(study, out)
    participant = admit(out, participant, confirm_new)

    with reserved(out, participant):
        appointment = next_appointment(study, out, participant, session)  # None for a new participant.
        stratum = None if appointment else stratum_of(study, out, participant, strata or {})
        early_visit = _early_visit(appointment, early_reason)
        needs_opening = not appointment or appointment.lacks_consent
        opening = opening_due(study, out, participant, resume) if needs_opening else []
        later_steps = steps_due(study, appointment, out, resume) if appointment else []
        for step in (*opening, *later_steps):
            check_for_booth(prepare(step.task, step.request), booth)

        briefing = _briefing(tried_steps, appointment)
        notes_on_id = [] if appointment else id_notes(out, participant, session or 1, None)
        unlisted = remark_on_unlisted_id(out, participant)
        if unlisted:
            notes_on_id.append(unlisted)
        for note in (*notes_on_id, *earlier_notes(out, participant), *briefing):
            tell(note)

        look = tried_steps[0].run.settings.look
        with open_station(booth, look) as station, station.note.kept(out, participant):
            if early_visit:
                log_correction(out, early_visit)
            visit = _Visit(
                study,
                out,
                participant,
                station,
                design=design,
                tried_steps=tried_steps,
                briefing=briefing,
                stratum=stratum,
                details_to_save={} if appointment else strata or {},
            )
            is_complete = visit.run(opening, session, resume, is_new=not appointment)

    try:
        return VisitOutcome(is_complete, visit_table(study, out, participant, visit.session))
    except NumboothError as error:
        tell(f"The visit's scores could not be read back. {error}")
        return VisitOutcome(is_complete, None)


def _early_visit(appointment: Appointment | None, reason: str | None) -> Correction | None:
    """Refuse a visit that comes too early. If the operator gives a reason, return the row for the log instead."""
    reason = tidy_reason(reason)
    too_early = appointment.too_early if appointment else None
    if not (appointment and too_early):
        if reason:
            tell("This visit is not too early, so --early was not needed, and is not logged.")
        return None
    participant = appointment.entry.participant
    if not reason:
        raise NumboothError(
            f"It is too early for {participant}'s {appointment.describe()}: {too_early.describe()}. It can begin on "
            f"{too_early.first_day}. To run it now all the same, add --early REASON, which is logged."
        )
    detail = f"{appointment.visit.timepoint}: {too_early.describe()}"
    return Correction(
        participant_id=PREFIX + participant, time=timestamp(), action="early_visit", reason=reason, detail=detail
    )


def _briefing(tried_steps: Sequence[PreparedRun], appointment: Appointment | None) -> list[str]:
    """List the remarks on the steps that are due. A new participant has no arm yet, so any step could be."""
    if not appointment:
        return remarks_of(tried_steps)
    return remarks_of([step for step in tried_steps if step.meta.step in appointment.steps])


@dataclass
class _Visit:
    """Runs a visit in an open window. Each method that returns a bool returns False if the visit ended early."""

    study: Study
    data_folder: Path
    participant: str
    station: Station
    design: Design
    tried_steps: Sequence[PreparedRun]
    briefing: Sequence[str]  # What the operator has been told already.
    stratum: str | None
    details_to_save: Mapping[str, str]  # Those given with --stratum. They are saved only after consent.
    session: int = 1
    has_run_a_step: bool = False
    has_run_a_task: bool = False

    def run(self, opening: Sequence[DueStep], session: int | None, resume: bool, is_new: bool) -> bool:
        """Run the opening, give the participant a place if they have none, and run the rest of the visit."""
        self.station.warnings += notices_of(self.tried_steps)
        announce(self.station)
        self.station.note.set(visit="consent")
        for step in opening:
            if not self._run_step(step):
                return False

        # A place is given only now, so that neither a booth that refuses to start nor a declined consent uses one up.
        is_held_to_design = DataFolder(self.data_folder).roster and (self.data_folder / DESIGN).exists()
        if not is_held_to_design:
            save_design(self.data_folder, self.design)  # From now on, a change to the study must be logged.
        booth_name = self.station.booth.name
        entry = enrol(self.study, self.data_folder, self.participant, booth_name=booth_name, stratum=self.stratum)
        if self.details_to_save:
            save_details(self.data_folder, self.participant, self.details_to_save)

        is_first_visit = is_new and session in (None, 1)
        if is_first_visit and self.study.visits(entry.arm)[0].steps == self.study.opening():
            # The opening was the whole visit.
            enrol(self.study, self.data_folder, self.participant, visits_done=1)
            return True
        appointment = next_appointment(self.study, self.data_folder, self.participant, session)
        assert appointment
        return self._run_appointment(appointment, resume)

    def _run_appointment(self, appointment: Appointment, resume: bool) -> bool:
        self.session = appointment.session
        overview = overview_steps(appointment, self.tried_steps)
        tell(f"Participant {appointment.entry.participant}, {appointment.describe()}.")
        for warning in appointment.warnings:
            tell(warning)
            self.station.warnings.append(warning)
        self.station.note.set(visit=appointment.describe())

        steps = steps_due(self.study, appointment, self.data_folder, resume)
        steps_in_visit = len(appointment.visit.steps)
        steps_already_done = steps_in_visit - len(steps)
        for number, step in enumerate(steps, steps_already_done + 1):
            is_last_screen = number == steps_in_visit and not overview
            if not self._run_step(step, number=number, steps_in_visit=steps_in_visit, thank=is_last_screen):
                return False
        enrol(self.study, self.data_folder, self.participant, visits_done=appointment.number)

        try:
            show_overview(self.station, appointment, overview, self.data_folder, simulated=False)
        except Stopped:
            pass  # The visit is over and saved.
        except NumboothError as error:
            tell(f"The visit is complete, but its results could not be shown. {error}")
            return False
        return True

    def _run_step(self, step: DueStep, *, number: int = 0, steps_in_visit: int = 0, thank: bool = False) -> bool:
        """Run one step. The live view shows `number` of `steps_in_visit`, which are 0 during the opening."""
        title = step_title(self.study, step.request.step or step.task.name)
        self.station.note.set(step=number, steps=steps_in_visit, title=title, trials_file=None)
        try:
            # It is prepared afresh, since an earlier step may have added to this one's history.
            prepared = prepare(step.task, step.request)
            self._tell_what_is_new(prepared)
            if self.has_run_a_task and prepared.scorer.step_kind.needs_rest_before:
                Stage(self.station, prepared.run.text).rest(self.study.file.rest_s)
            outcome = perform(prepared, self.station, thank=thank)
        except (Stopped, NumboothError) as error:
            if isinstance(error, NumboothError) and not self.has_run_a_step:
                raise  # The visit is refused, rather than ended early.
            tell(f"{error} The visit ended before {title}, and goes on from there next time.".strip())
            return False

        self.has_run_a_step = True
        if prepared.scorer.step_kind.needs_rest_before:
            self.has_run_a_task = True
        for trouble in outcome.troubles:
            tell(f"{title}: {trouble}")
        if not outcome.complete:
            return False
        if prepared.scorer is CONSENT and not prepared.run.saved[-1].consented:
            self._end_after_declining()
            return False
        return True

    def _tell_what_is_new(self, prepared: PreparedRun) -> None:
        """Pass on a step's notices and remarks, except those that were given before the visit began."""
        known_notices = notices_of(self.tried_steps)
        self.station.warnings += [notice for notice in prepared.notices if notice not in known_notices]
        for note in (*prepared.remarks, *prepared.run.notes):
            if note not in self.briefing:
                tell(note)

    def _end_after_declining(self) -> None:
        if DataFolder(self.data_folder).place_of(self.participant):
            tell(
                f"{self.participant} declined, so the visit has ended, and their earlier data no longer count. If they "
                "are leaving the study, withdraw them, and record whether they allow those data to be used."
            )
            return
        self._delete_opening_pages()
        tell(f"{self.participant} declined. Only that is recorded, and they have no place in an arm.")

    def _delete_opening_pages(self) -> None:
        for files, meta in saved_runs(self.data_folder, self.participant, "page"):
            if meta.step in self.study.opening():
                copy_of_page = files.conditions(meta.conditions_file or "")
                with contextlib.suppress(OSError):
                    for path in (*files.all, copy_of_page):
                        delete(path)
