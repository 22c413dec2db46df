"""What comes next for a participant in a study, from the roster and the runs on disk."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from analysis.reading.corrections import standing_in
from analysis.reading.roster import FILE_NAME, Entry, read_roster
from conditions.config.toml_files import path_from
from conditions.errors import NumboothError, counted_as
from conditions.forms.rows import ConsentRow
from conditions.run_format.meta import Meta
from conditions.run_format.names import RunFiles
from conditions.run_format.saved_run import saved_rows
from conditions.study.allocation import ordered_steps
from conditions.study.ids import folded
from conditions.study.study_file import Study, Visit
from experiments.session.request import Request
from experiments.session.resume import saved_runs


class AllDone(NumboothError):
    """The participant has no visit left."""


@dataclass(frozen=True)
class Appointment:
    entry: Entry
    session: int
    visits: int
    visit: Visit
    steps: Sequence[str]  # Those still to do, in this participant's order.
    unfinished: Sequence[str]
    warnings: Sequence[str]
    lacks_consent: bool = False  # They are past the first visit, and were never asked there or declined.

    def describe(self) -> str:
        """Without the arm, so that it gives no more away than the tasks do."""
        return f"visit {self.session} of {self.visits} ({self.visit.timepoint})"


def step_request(study: Study, name: str, participant: str, out: Path) -> Request:
    step = study.step(name)
    shared = {} if step.is_form else {"show_results": study.file.show_results}
    return Request(
        participant,
        out,
        protocol=step.protocol,
        overrides={**shared, **step.settings},
        conditions=path_from(step.conditions, study.folder) if step.conditions else None,
        language=study.file.language,
        lab=study.folder,
        step=name,
    )


def refuse_if_withdrawn(out: Path, participant: str) -> None:
    if reason := standing_in([out]).withdrawn.get(folded(participant)):
        raise NumboothError(f"{participant} has withdrawn ({reason}). If they are back, undo the withdrawal first.")


def has_declined(files: RunFiles, meta: Meta) -> bool:
    # A lab's own task may have that name too.
    if meta.task != "consent" or "version" not in meta.settings or meta.status != "complete":
        return False
    return not all(row.consented for row in saved_rows(files, ConsentRow))


def sessions_declined(out: Path, participant: str, simulated: bool = False) -> list[int]:
    """Those in which their last word on a consent form was no."""
    latest = {(run[1].session, run[1].step): run for run in saved_runs(out, participant, "consent", simulated)}
    return sorted({session for (session, _), run in latest.items() if has_declined(*run)})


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


def next_appointment(
    study: Study, out: Path, participant: str, session: int | None = None, simulated: bool = False
) -> Appointment | None:
    """None for someone who is not in the roster yet."""
    entry = read_roster(out).get(folded(participant))
    metas = study_runs(out, participant, simulated)
    if entry is None:
        if arms := [meta.arm for meta in metas if meta.arm]:
            raise NumboothError(
                f"{participant} has data from arm {arms[0]} but is not in {out / FILE_NAME}. Restore the roster, "
                "so that they are not allocated again."
            )
        return None
    if entry.arm not in study.file.arms:
        raise NumboothError(f"The roster has {participant} in arm {entry.arm}, which the study file no longer has.")
    visits = study.visits(entry.arm)
    if session is not None:
        # Asking for a visit by its number repeats its runs that were excluded.
        excluded = standing_in([out]).excluded_runs
        metas = [meta for meta in metas if meta.session != session or meta.run_id not in excluded]

    def left(number: int) -> list[str]:
        done = steps_done(metas, number)
        return [name for name in ordered_steps(study, visits[number - 1], entry.order) if name not in done]

    if session is None:
        # A visit opened by mistake and left at once does not move anyone on.
        latest = max((meta.session for meta in metas if meta.status == "complete"), default=0)
        is_under_way = 0 < latest <= len(visits) and left(latest)
        session = max(entry.visits_done + 1, latest if is_under_way else latest + 1)
        if session > len(visits):
            every = f"all {len(visits)} visits" if len(visits) > 1 else "the only visit"
            raise AllDone(f"{participant} has done {every} of the study.")
    elif session > len(visits):
        raise NumboothError(f"{participant}'s arm has {counted_as(len(visits), 'visit')}, and no session {session}.")
    elif not left(session):
        raise NumboothError(f"{participant} has already completed session {session}.")
    # Where nothing of their first visit is here, their consent is taken to be wherever the rest is.
    is_elsewhere = entry.visits_done and not any(meta.session == 1 for meta in metas)
    lacks_consent = session > 1 and not is_elsewhere and any(study.step(name).consent for name in left(1))
    asked_now = study.opening() if lacks_consent else ()
    declined = [number for number in sessions_declined(out, participant, simulated) if 1 < number < session]
    warnings = [
        f"{participant} declined the consent form of visit {number}. Escape ends this one." for number in declined
    ]
    missing = [
        f"{number} ({visits[number - 1].timepoint})"
        for number in range(1, session)
        if number not in declined and any(name not in asked_now for name in left(number))
    ]
    if missing:
        warnings.append(
            f"{participant}'s data from visit {', '.join(missing)} are missing from {out}, or incomplete. "
            "Training goes on from what is there."
        )
    begun = {meta.step for meta in metas if meta.session == session}
    steps = left(session)
    return Appointment(
        entry=entry,
        session=session,
        visits=len(visits),
        visit=visits[session - 1],
        steps=steps,
        unfinished=[name for name in steps if name in begun],
        warnings=warnings,
        lacks_consent=lacks_consent,
    )
