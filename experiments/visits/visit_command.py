"""`numbooth study`: one visit's steps in one window."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.records.data_folder import DataFolder
from analysis.records.files import DESIGN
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
from experiments.session.request import Prepared, check_for_booth, prepare
from experiments.session.run_command import announce
from experiments.session.runner import perform, tell
from experiments.visits.amending import unchanged_design
from experiments.visits.corrections.journal import settle_before_run
from experiments.visits.corrections.locks import reserved
from experiments.visits.design import Design, save_design
from experiments.visits.outcomes import title_of, visit_table
from experiments.visits.overview import overview_steps, show_overview
from experiments.visits.roster import earlier_notes, enrol
from experiments.visits.schedule import next_appointment
from experiments.visits.steps import Step, notices_of, opening_due, remarks_of, steps_due, try_every_step


def run_visit(
    study: Study,
    participant: str,
    session: int | None,
    out: Path,
    booth: BoothFile,
    resume: bool,
    confirm_new: Confirm | None = None,
) -> tuple[bool, Table | None]:
    """Whether the visit was completed, and how its steps went."""
    participant, tried = valid_id(participant), try_every_step(study, booth)
    for note in settle_before_run(out, participant):
        tell(note)
    design = unchanged_design(study, out)
    participant = admit(out, participant, confirm_new)
    with reserved(out, participant):
        due = next_appointment(study, out, participant, session)
        opening = list(opening_due(study, out, participant, resume)) if not due or due.lacks_consent else []
        for task, request in (*opening, *(steps_due(study, due, out, resume) if due else ())):
            check_for_booth(prepare(task, request), booth)
        briefing = remarks_of([step for step in tried if not due or step.meta.step in due.steps])
        notes = [] if due else id_notes(out, participant, session or 1, None)
        for note in (*notes, *earlier_notes(out, participant), *briefing):
            tell(note)
        with open_station(booth, tried[0].run.settings.look) as station, station.note.kept(out, participant):
            visit = _Visit(study, out, participant, station, design=design, tried=tried, briefing=briefing)
            is_complete = visit.run(opening, session, resume, is_new=not due)
    try:
        return is_complete, visit_table(study, out, participant, visit.session)
    except NumboothError as error:
        tell(f"The visit's scores could not be read back. {error}")
        return is_complete, None


@dataclass
class _Visit:
    study: Study
    out: Path
    participant: str
    station: Station
    design: Design
    tried: Sequence[Prepared]
    briefing: Sequence[str]  # What the operator has been told already.
    session: int = 1
    has_begun: bool = False
    has_done_a_task: bool = False

    def run(self, opening: Sequence[Step], session: int | None, resume: bool, is_new: bool) -> bool:
        study, out, station = self.study, self.out, self.station
        station.warnings += notices_of(self.tried)
        announce(station)
        station.note.set(visit="consent")
        if not self._perform(opening, thank=False):
            return False
        # Only now, so that neither a booth that refuses to start nor a declined consent uses up a place.
        if not (DataFolder(out).roster and (out / DESIGN).exists()):
            save_design(out, self.design)  # From now on, a change to the study must be logged.
        entry = enrol(study, out, self.participant, booth_name=station.booth.name)
        if is_new and session in (None, 1) and study.visits(entry.arm)[0].steps == study.opening():
            enrol(study, out, self.participant, visits_done=1)
            return True
        due = next_appointment(study, out, self.participant, session)
        assert due
        self.session, overview = due.session, overview_steps(due, self.tried)
        tell(f"Participant {due.entry.participant}, {due.describe()}.")
        for warning in due.warnings:
            tell(warning)
            station.warnings.append(warning)
        station.note.set(visit=due.describe())
        if not self._perform(list(steps_due(study, due, out, resume)), thank=not overview, of=len(due.visit.steps)):
            return False
        enrol(study, out, self.participant, visits_done=due.number)
        try:
            show_overview(station, due, overview, out, simulated=False)
        except Stopped:
            pass  # The visit is over and saved.
        except NumboothError as error:
            tell(f"The visit is complete, but its results could not be shown. {error}")
            return False
        return True

    def _perform(self, steps: Sequence[Step], thank: bool, of: int = 0) -> bool:
        """False if the visit ends early. `of` is the number of steps in the whole visit, where that is known."""
        station = self.station
        for left, (task, request) in zip(range(len(steps) - 1, -1, -1), steps, strict=True):
            title = title_of(self.study, request.step or task.name)
            station.note.set(step=of - left if of else 0, steps=of, title=title, trials_file=None)
            try:
                # Prepared afresh, since an earlier step may have added to this one's history.
                prepared = prepare(task, request)
                station.warnings += [notice for notice in prepared.notices if notice not in notices_of(self.tried)]
                for note in (*prepared.remarks, *prepared.run.notes):
                    if note not in self.briefing:
                        tell(note)
                if self.has_done_a_task and prepared.scorer.step_kind.needs_rest_before:
                    Stage(station, prepared.run.text).rest(self.study.file.rest_s)
                outcome = perform(prepared, station, thank=thank and not left)
            except (Stopped, NumboothError) as error:
                if not self.has_begun and isinstance(error, NumboothError):
                    raise
                tell(f"{error} The visit ended before {title}, and goes on from there next time.".strip())
                return False
            self.has_begun, self.has_done_a_task = (
                True,
                self.has_done_a_task or prepared.scorer.step_kind.needs_rest_before,
            )
            for trouble in outcome.troubles:
                tell(f"{title}: {trouble}")
            if outcome.complete and prepared.scorer is CONSENT and not prepared.run.saved[-1].consented:
                self._declined()
                return False
            if not outcome.complete:
                return False
        return True

    def _declined(self) -> None:
        if DataFolder(self.out).place_of(self.participant):
            tell(
                f"{self.participant} declined, so the visit has ended, and their earlier data no longer count. If they "
                "are leaving the study, withdraw them, and record whether they allow those data to be used."
            )
            return
        for files, meta in saved_runs(self.out, self.participant, "page"):
            if meta.step in self.study.opening():
                with contextlib.suppress(OSError):
                    for path in (*files.all, files.conditions(meta.conditions_file or "")):
                        delete(path)
        tell(f"{self.participant} declined. Only that is recorded, and they have no place in an arm.")
