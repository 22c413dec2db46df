"""Carrying out a prepared run on an open station."""

import contextlib
import functools
import math
import platform
import sys
from dataclasses import dataclass
from importlib.metadata import version

from analysis.scorer import scorer_for
from analysis.summary import first_run, score_file
from conditions.errors import NumboothError, counted_as, reason
from conditions.run_format.meta import Meta, Segment
from conditions.run_format.names import RunFiles
from conditions.trial import Stamp
from experiments.booth.booth import Booth, stimulus_size
from experiments.booth.card import lay_out
from experiments.booth.recorder import Recorder
from experiments.booth.screens import Text, timed
from experiments.booth.stage import Stage
from experiments.booth.station import Station
from experiments.booth.timing.frame_loop import Stopped
from experiments.session.data_folder import claim_new_run
from experiments.session.request import Prepared, now
from experiments.session.resume import claim_unfinished

THANKS_MS = 1500


@dataclass(frozen=True)
class Outcome:
    files: RunFiles
    complete: bool
    trials: int
    error: str | None = None
    port_failure: str | None = None

    def describe(self) -> str:
        if self.error:
            return self.error
        saved = f"{counted_as(self.trials, 'trial')} saved to {self.files.trials}"
        sentences = [f"Complete, with {saved}." if self.complete else f"Ended early with {saved}. It can be resumed."]
        if self.port_failure:
            sentences.append(f"The trigger port failed ({self.port_failure}), so some codes were not sent.")
        if self.complete and (flags := first_run(score_file(self.files.trials))["flags"]):
            sentences.append(f"Quality flags: {flags.replace(' ', ', ')}.")
        return " ".join(sentences)


def tell(message: str) -> None:
    """A line for the operator."""
    print(message, file=sys.stderr, flush=True)


@functools.cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numbooth", "psychopy", "pyglet", "pyserial")}
    return libraries | {"python": platform.python_version(), "system": platform.platform()}


def _segment(number: int, station: Station, size: float) -> Segment:
    booth, screen = station.booth, station.display.describe()
    degrees = None
    if booth.screen_height_cm and booth.distance_cm:
        size_cm = size / station.display.screen_to_window * booth.screen_height_cm
        degrees = round(math.degrees(2 * math.atan(size_cm / 2 / booth.distance_cm)), 3)
    return Segment(
        segment=number,
        started_at=now(),
        versions=versions(),
        booth_name=booth.name,
        booth=booth.model_dump(),
        screen=dict(screen),
        refresh_hz=round(station.refresh.hz, 3),
        frame_locked=station.refresh.frame_locked,
        keyboard_backend=station.keyboard,
        trigger_device=booth.trigger,
        stimulus={
            "height": round(size, 5),
            "px": round(size * screen["height_px"]) if "height_px" in screen else None,
            "deg": degrees,
        },
    )


def _stamp(meta: Meta, trials_planned: int) -> Stamp:
    shared = {name: getattr(meta, name) for name in Stamp.__dataclass_fields__ if name in Meta.model_fields}
    return Stamp(
        **shared,
        segment=len(meta.segments),
        trials_planned=trials_planned,
        frame_locked=meta.segments[-1].frame_locked,
    )


def perform(prepared: Prepared, station: Station, thank: bool = True) -> Outcome:
    """Raises NumboothError or Stopped only before the run has any files."""
    task, run, plan, meta = prepared.task, prepared.run, prepared.plan, prepared.meta
    station.display.use(run.settings.look)
    stage, size = Stage(station, run.text), stimulus_size(station, run.settings)
    if not station.display.fits(task.heaviest(stage.layout, size, run, plan)):
        raise NumboothError(
            f"The {task.name} screens do not fit this window. Lower stimulus_height or stimulus_deg, or use a "
            "wider screen."
        )
    stage.warn_operator()

    with contextlib.ExitStack() as stack:
        try:
            if prepared.unfinished:
                files = stack.enter_context(
                    claim_unfinished(prepared.unfinished, meta, scorer_for(task.name).row, mend=True)
                )
            else:
                files = stack.enter_context(claim_new_run(prepared.out, meta.participant, meta.session, meta.task))
            segments = [*meta.segments, _segment(len(meta.segments) + 1, station, size)]
            meta = meta.model_copy(update={"run": files.run, "status": "running", "segments": segments})
            recorder = Recorder(files, meta, scorer_for(task.name).columns, station.durable)
        except OSError as error:
            raise NumboothError(f"The run's files cannot be made in {prepared.out}: {reason(error)}.") from None
        try:
            with Booth(
                station=station,
                recorder=recorder,
                stamp=_stamp(meta, plan.trials_planned),
                settings=run.settings,
                text=run.text,
                codes=task.codes,
                saved=run.saved,
            ) as booth:
                task.procedure(booth, run, plan)
        except Stopped:
            return Outcome(files, False, len(run.saved), port_failure=station.line.failure)
        except NumboothError as error:
            return Outcome(files, False, len(run.saved), str(error))

    # The run is over and saved, so Escape from here on changes nothing.
    with contextlib.suppress(Stopped):
        if run.settings.show_results:
            card = task.results(run, plan, score_file(files.trials))
            stage.wait_on("results", lay_out(card, run.text("saved_to", path=files.trials.absolute())))
        elif thank:
            stage.play([timed("thanks", Text(run.text("thanks"), size=0.03), ms=THANKS_MS)])
    return Outcome(files, True, len(run.saved), port_failure=station.line.failure)
