"""What comes next for a participant in a study, from the roster and the runs on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.records.consent import decision_in
from analysis.records.data_folder import DataFolder
from analysis.records.files import ROSTER
from analysis.records.roster import Entry
from analysis.records.run_format.meta import Meta
from analysis.records.run_format.names import RunFiles
from analysis.records.saved_runs import saved_runs
from conditions.config.ids import folded
from conditions.config.toml_files import path_from
from conditions.errors import NumboothError, counted_as
from conditions.study.allocation import ordered_steps
from conditions.study.study_file import Study, Visit
from experiments.session.request import Request
from experiments.visits.timetable import Slot, timetable


class AllDone(NumboothError):
    """The participant has no visit left."""


@dataclass(frozen=True)
class Appointment:
    entry: Entry
    number: int  # The visit's place in their arm.
    session: int  # What its files are called. It is the same, unless the study's visits were amended.
    visits: int
    visit: Visit
    steps: Sequence[str]  # Those still to do, in this participant's order.
    unfinished: Sequence[str]
    warnings: Sequence[str]
    lacks_consent: bool = False  # They are past the first visit, and were never asked there or declined.

    def describe(self) -> str:
        """Without the arm, so that it gives no more away than the tasks do."""
        return f"visit {self.number} of {self.visits} ({self.visit.timepoint})"


def step_request(study: Study, name: str, participant: str, out: Path) -> Request:
    step = study.step(name)
    shared = {"show_results": study.file.show_results} if step.kind.has_result_screen else {}
    return Request(
        participant,
        out,
        protocol=step.protocol,
        overrides={**shared, **step.settings},
        conditions=path_from(step.conditions, study.folder) if step.conditions else None,
        language=study.file.language,
        study_folder=study.folder,
        step=name,
    )


def has_declined(files: RunFiles, meta: Meta) -> bool:
    """Whether a run is a consent form on which the answer was no."""
    decision = decision_in(files, meta)
    return decision is not None and not decision.consented


def study_runs(out: Path, participant: str, simulated: bool = False) -> list[Meta]:
    """Without a consent form that they declined, which is asked again if they come back."""
    runs = saved_runs(out, participant, None, simulated)
    return [meta for files, meta in runs if meta.step and not has_declined(files, meta)]


def steps_done(metas: Sequence[Meta], session: int) -> set[str | None]:
    return {meta.step for meta in metas if meta.session == session and meta.status == "complete"}


def opening_left(study: Study, out: Path, participant: str, simulated: bool = False) -> tuple[list[str], list[str]]:
    """The steps up to the first consent that are still to do, and those of them that are unfinished."""
    metas = [meta for meta in study_runs(out, participant, simulated) if meta.session == 1]
    done = steps_done(metas, 1)
    steps = [name for name in study.opening() if name not in done]
    return steps, [name for name in steps if name in {meta.step for meta in metas}]


def steps_left(study: Study, entry: Entry, slot: Slot, metas: Sequence[Meta]) -> list[str]:
    """List the steps of a visit that someone has still to do, in their own order."""
    done = steps_done(metas, slot.session)
    if slot.number == 1:
        done |= steps_done(metas, 1) & set(study.opening())
    return [name for name in ordered_steps(study, slot.visit, entry.order) if name not in done]


def next_appointment(
    study: Study, out: Path, participant: str, session: int | None = None, simulated: bool = False
) -> Appointment | None:
    """Work out someone's next visit, or the one that `session` picks. None for someone who has no place yet."""
    folder = DataFolder(out)
    entry = folder.place_of(participant)
    metas = study_runs(out, participant, simulated)
    if entry is None:
        _refuse_a_second_place(folder, participant, metas)
        return None
    if entry.arm not in study.file.arms:
        raise NumboothError(f"The roster has {participant} in arm {entry.arm}, which the study file no longer has.")
    slots = timetable(study, entry.arm, metas)
    if session is None:
        slot = _next_slot(study, entry, slots, metas)
    else:
        # Asking for a visit by its number repeats its runs that were excluded.
        excluded = folder.records.corrections.excluded_runs
        metas = [meta for meta in metas if meta.session != session or meta.run_id not in excluded]
        slot = _slot_of_session(entry, slots, session)
        if not steps_left(study, entry, slot, metas):
            raise NumboothError(f"{participant} has already completed session {session}.")

    # Where nothing of their first visit is here, their consent is taken to be wherever the rest is.
    is_elsewhere = entry.visits_done and not any(meta.session == 1 for meta in metas)
    is_consent_left = any(study.step(name).consent for name in steps_left(study, entry, slots[0], metas))
    lacks_consent = slot.number > 1 and is_consent_left and not is_elsewhere
    asked_now = study.opening() if lacks_consent else ()
    declined = folder.person(participant, simulated).sessions_declined
    warnings, missing = [], []
    for earlier in slots[: slot.number - 1]:
        if earlier.number > 1 and earlier.session in declined:
            warnings.append(f"{participant} declined the consent form of visit {earlier.number}. Escape ends this one.")
        elif any(name not in asked_now for name in steps_left(study, entry, earlier, metas)):
            missing.append(f"{earlier.number} ({earlier.visit.timepoint})")
    if missing:
        warnings.append(
            f"{participant}'s data from visit {', '.join(missing)} are missing from {out}, or incomplete. "
            "Training goes on from what is there."
        )
    begun = {meta.step for meta in metas if meta.session == slot.session}
    steps = steps_left(study, entry, slot, metas)
    return Appointment(
        entry=entry,
        number=slot.number,
        session=slot.session,
        visits=len(slots),
        visit=slot.visit,
        steps=steps,
        unfinished=[name for name in steps if name in begun],
        warnings=warnings,
        lacks_consent=lacks_consent,
    )


def _refuse_a_second_place(folder: DataFolder, participant: str, metas: Sequence[Meta]) -> None:
    if arms := [meta.arm for meta in metas if meta.arm]:
        raise NumboothError(
            f"{participant} has data from arm {arms[0]} but is not in {folder.path / ROSTER}. Restore the roster, "
            "so that they are not allocated again."
        )
    if elsewhere := [path for known, path in folder.ids_with_a_place.items() if folded(known) == folded(participant)]:
        raise NumboothError(
            f"{participant} already has a place in {elsewhere[0] / ROSTER}. For that person, name its folder with "
            "--out. Give a new person another ID."
        )


def _next_slot(study: Study, entry: Entry, slots: Sequence[Slot], metas: Sequence[Meta]) -> Slot:
    # A visit opened by mistake and left at once does not move anyone on.
    attended = [slot for slot in slots if steps_done(metas, slot.session)]
    visits_behind = entry.visits_done
    if attended:
        is_under_way = bool(steps_left(study, entry, attended[-1], metas))
        visits_behind = max(visits_behind, attended[-1].number - 1 if is_under_way else attended[-1].number)
    if visits_behind >= len(slots):
        every = f"all {len(slots)} visits" if len(slots) > 1 else "the only visit"
        raise AllDone(f"{entry.participant} has done {every} of the study.")
    return slots[visits_behind]


def _slot_of_session(entry: Entry, slots: Sequence[Slot], session: int) -> Slot:
    for slot in slots:
        if slot.session == session:
            return slot
    raise NumboothError(f"{entry.participant}'s arm has {counted_as(len(slots), 'visit')}, and no session {session}.")
