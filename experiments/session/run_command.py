"""`numbooth run`: one task for one participant."""

from analysis.records.run_format.caveats import CAVEATS
from conditions.config.booth_file import BoothFile
from experiments.booth.equipment.station import Station, caveat_notice, open_station
from experiments.booth.timing.frame_loop import Stopped
from experiments.session.admission import id_notes
from experiments.session.request import Request, check_for_booth, prepare
from experiments.session.runner import perform, tell
from experiments.task import AnyTask


def announce(station: Station) -> None:
    """Tell the operator what is doubtful about a station that has just been opened."""
    for warning in station.warnings:
        tell(warning)
    for name in station.caveats:
        if not CAVEATS[name].unlocks:  # Such a caveat is too usual to stop every run for.
            tell(caveat_notice(name))
    if not station.refresh.frame_locked:
        tell(
            f"No vertical sync ({station.refresh.fault}), so frames are shown at {station.refresh.hz:.0f} Hz "
            "by the clock. The data are marked as roughly timed."
        )


def run_single(task: AnyTask, request: Request, booth: BoothFile) -> bool:
    """Open the window, carry out one run, and tell the operator how it went. Return whether it was completed."""
    prepared = prepare(task, request)
    check_for_booth(prepared, booth)
    meta = prepared.meta
    if request.resume:
        notes = [f"Resuming run {meta.run} after {len(prepared.run.saved)} saved trials."]
    else:
        notes = id_notes(request.out, meta.participant, meta.session, task.name)
    for note in (*notes, *prepared.remarks, *prepared.run.notes):
        tell(note)

    with open_station(booth, prepared.run.settings.look) as station, station.note.kept(request.out, meta.participant):
        station.note.set(visit=f"session {meta.session}", title=prepared.scorer.title)
        station.warnings += prepared.notices
        announce(station)
        try:
            outcome = perform(prepared, station)
        except Stopped:
            tell("Ended before the run began.")
            return False
    tell(outcome.describe())
    return outcome.complete and not outcome.error
