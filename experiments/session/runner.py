"""Carrying out a prepared run on an open station."""

import contextlib
import functools
import math
import platform
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version

from analysis.records.run_format.caveats import CAVEATS
from analysis.records.run_format.meta import Meta, Segment
from analysis.records.run_format.names import RunFiles
from analysis.scorer import Scorer
from analysis.summary import first_run, score_file
from conditions.errors import NumboothError, TaskMistake, counted_as, reason
from conditions.study.lab_code import is_labs, mistakes_named
from conditions.tables.writing import replace_file
from conditions.trial import Stamp
from experiments.booth.booth import Booth, stimulus_size
from experiments.booth.card import lay_out
from experiments.booth.drawing.checking import check_elements
from experiments.booth.equipment.station import Station
from experiments.booth.layout import Layout
from experiments.booth.playing.stage import Stage
from experiments.booth.saving.disk import within_patience
from experiments.booth.saving.recorder import Recorder
from experiments.booth.screens import Element, Text, timed
from experiments.booth.timing.frame_loop import Stopped
from experiments.booth.triggers import runtime_codes
from experiments.session.claims import claim_new_run
from experiments.session.request import Prepared, now
from experiments.session.resume import claim_unfinished
from experiments.session.suggestion import suggestion

THANKS_MS = 1500


@dataclass(frozen=True, kw_only=True)
class Outcome:
    files: RunFiles
    scorer: Scorer
    complete: bool
    trials: int
    error: str | None = None
    port_failure: str | None = None
    lost_sync: bool = False

    @property
    def troubles(self) -> list[str]:
        sentences = []
        if self.port_failure:
            sentences.append(f"The trigger port failed ({self.port_failure}), so some codes were not sent.")
        if self.lost_sync:
            sentences.append(f"{CAVEATS['sync_lost'].warning} {CAVEATS['sync_lost'].remedy}")
        return [*sentences, *filter(None, [self.error])]

    def describe(self) -> str:
        saved = f"{counted_as(self.trials, 'trial')} saved to {self.files.trials}"
        if self.error and not self.complete:
            return self.error
        sentences = [f"Complete, with {saved}." if self.complete else f"Ended early with {saved}. It can be resumed."]
        sentences += self.troubles
        if self.complete and not self.error:
            try:
                if flags := first_run(score_file(self.files.trials, self.scorer))["flags"]:
                    sentences.append(f"Quality flags: {flags.replace(' ', ', ')}.")
            except NumboothError as error:
                sentences.append(str(error))
        return " ".join(sentences)


def tell(message: str) -> None:
    """A line for the operator."""
    print(message, file=sys.stderr, flush=True)


@functools.cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numbooth", "psychopy", "pyglet", "pyserial")}
    return libraries | {"python": platform.python_version(), "system": platform.platform()}


def _segment(prepared: Prepared, station: Station, size: float) -> Segment:
    booth, screen = station.booth, station.display.describe()
    degrees = None
    if booth.screen_height_cm and booth.distance_cm:
        size_cm = size / station.display.screen_to_window * booth.screen_height_cm
        degrees = round(math.degrees(2 * math.atan(size_cm / 2 / booth.distance_cm)), 3)
    files = {sound.name: sound.sha256 for sound in prepared.sounds}
    return Segment(
        sound={**station.speaker.describe(), "files": files} if station.speaker else None,
        segment=len(prepared.meta.segments) + 1,
        task_code_sha256=prepared.code_sha256,
        task_files_sha256=prepared.task_files_sha256,
        started_at=now(),
        versions=versions(),
        booth_name=booth.name,
        booth=booth.model_dump(mode="json"),
        screen=dict(screen),
        refresh_hz=round(station.refresh.hz, 3),
        frame_locked=station.frame_locked,
        timing_caveats=list(station.caveats),
        keyboard_backend=station.keyboard,
        trigger_device=" and ".join(booth.triggers) or None,
        stimulus={
            "height": round(size, 5),
            "px": round(size * screen["unit_px"]) if "unit_px" in screen else None,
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


def perform(prepared: Prepared, station: Station, thank: bool = True, with_results: bool = True) -> Outcome:
    """Raises NumboothError or Stopped only before the run has any files."""
    task, run, plan = prepared.task, prepared.run, prepared.plan
    station.display.use(run.settings.look)
    stage = Stage(station, run.text)
    if not station.display.fits(heaviest_screen(prepared, station)):
        raise NumboothError(
            f"The {task.name} screens do not fit this window. Lower stimulus_height or stimulus_deg, or use a "
            "wider screen."
        )
    port = "lost" if station.line.failure else "working"
    station.note.set(trials_file=None, port=port if station.booth.trigger else "unused")
    stage.warn_operator()

    with contextlib.ExitStack() as stack:
        if prepared.sounds:
            stack.enter_context(station.sounding())
        files, booth = _open_run(prepared, station, stack)
        station.note.set(
            trials_file=f"{files.folder.name}/{files.trials.name}", trials_planned=int(plan.trials_planned)
        )
        complete, error = False, None
        try:
            with booth, mistakes_named(task.procedure):
                task.procedure(booth, run, plan)
                if booth.awaits_record and is_labs(task.procedure):
                    raise TaskMistake("The procedure asked for an answer and never passed it to booth.record.")
            complete = True
        except Stopped:
            pass
        except NumboothError as failure:
            error = str(failure)

    # The run is over and saved, so neither Escape nor a fault from here on changes it.
    try:
        if complete and run.settings.show_results and with_results:
            _show_results(prepared, files, stage)
        elif complete and thank:
            stage.play([timed("thanks", Text(run.text("thanks"), size=0.03), ms=THANKS_MS)])
    except Stopped:
        pass
    except NumboothError as failure:
        error = f"Its results could not be shown. {failure}"
    return Outcome(
        files=files,
        scorer=prepared.scorer,
        complete=complete,
        trials=len(run.saved),
        error=error,
        port_failure=station.line.failure,
        lost_sync="sync_lost" in station.caveats,
    )


def heaviest_screen(prepared: Prepared, station: Station) -> Sequence[Element]:
    task, run = prepared.task, prepared.run
    layout = Layout(run.text, station.booth, station.display.aspect, station.display.top, run.settings.is_for_children)
    with mistakes_named(task.heaviest):
        elements = list(task.heaviest(layout, stimulus_size(station, run.settings), run, prepared.plan))
        check_elements(elements, run.settings.look)
    return elements


def _open_run(prepared: Prepared, station: Station, stack: contextlib.ExitStack) -> tuple[RunFiles, Booth]:
    """Claim the run's files for as long as the stack lasts."""
    run, meta = prepared.run, prepared.meta
    try:
        if prepared.unfinished:
            files = stack.enter_context(claim_unfinished(prepared.unfinished, meta, prepared.scorer.row, mend=True))
        else:
            files = stack.enter_context(claim_new_run(prepared.out, meta.participant, meta.session, meta.task))
            if meta.conditions_file:
                copy = files.conditions(meta.conditions_file)
                within_patience(lambda: replace_file(copy, prepared.conditions, station.durable))
        segments = [*meta.segments, _segment(prepared, station, stimulus_size(station, run.settings))]
        # A run that an earlier version began lacks the codes that were added since.
        codes = meta.trigger_codes | runtime_codes(meta.task, prepared.study_folder)
        meta = meta.model_copy(
            update={"run": files.run, "status": "running", "segments": segments, "trigger_codes": codes}
        )
        recorder = within_patience(lambda: Recorder(files, meta, meta.columns(prepared.scorer.row), station.durable))
    except OSError as error:
        raise NumboothError(f"The run's files cannot be made in {prepared.out}: {reason(error)}.") from None
    return files, Booth(
        station=station,
        recorder=recorder,
        stamp=_stamp(meta, prepared.plan.trials_planned),
        settings=run.settings,
        text=run.text,
        codes={**prepared.task.codes, **runtime_codes(meta.task, prepared.study_folder)},
        saved=run.saved,
        step_kind=prepared.scorer.step_kind,
    )


def _show_results(prepared: Prepared, files: RunFiles, stage: Stage) -> None:
    run, results = prepared.run, prepared.task.results
    scored, footer = score_file(files.trials, prepared.scorer), run.text("saved")
    if run.settings.suggest_next:
        footer += " " + suggestion(run.text, prepared.meta, prepared.out, prepared.study_folder)
    with mistakes_named(results):
        elements = lay_out(results(run, prepared.plan, scored), footer.strip())
        check_elements(elements[:-1], run.settings.look)  # The last may quote a task that has another font.
    stage.wait_on("results", elements)
