"""Carrying out a prepared run on an open station."""

import contextlib
import dataclasses
import functools
import math
import platform
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

from analysis.records.run_format.caveats import CAVEATS
from analysis.records.run_format.meta import Meta, Segment
from analysis.records.run_format.names import RunFiles
from analysis.scorer import Scorer
from analysis.scoring.quality import flag_labels
from analysis.summary import first_run, score_file
from conditions.config.code_identity import code_identity
from conditions.errors import NumboothError, TaskMistake, cause_of, counted_as
from conditions.listing import Listable
from conditions.study.lab_code import mistakes_named
from conditions.tables.writing import replace_file
from conditions.trial import SpokenTrial, Stamp, Trial
from experiments.booth.booth import Booth, stimulus_size
from experiments.booth.card import lay_out_card
from experiments.booth.drawing.checking import check_elements
from experiments.booth.equipment.station import Station
from experiments.booth.playing.button_naming import USUAL_BUTTONS, ask_for_buttons
from experiments.booth.playing.stage import Stage, layout_for
from experiments.booth.saving.disk import run_with_timeout
from experiments.booth.saving.recorder import Recorder
from experiments.booth.screens import Element, Text, timed
from experiments.booth.timing.frame_loop import Stopped
from experiments.booth.triggers import runtime_codes
from experiments.session.claims import claim_new_run
from experiments.session.request import PreparedRun, timestamp_now
from experiments.session.resume import claim_unfinished
from experiments.session.suggestion import suggest_next_task

THANKS_MS = 1500


@dataclass(frozen=True, kw_only=True)
class RunOutcome:
    """How a run ended.

    Attributes:
        files: The run's files.
        scorer: The task's scorer.
        complete: Whether the procedure reached its end.
        trials: How many rows are saved, including those from before a break.
        error: The message of a fault that stopped the run, or that kept its results from being shown.
        port_failure: Why the trigger port failed, if it did.
        lost_sync: Whether the display stopped keeping a fixed refresh.
        unscored: How many spoken test answers have yet to be entered.
    """

    files: RunFiles
    scorer: Scorer
    complete: bool
    trials: int
    error: str | None = None
    port_failure: str | None = None
    lost_sync: bool = False
    unscored: int = 0

    @property
    def troubles(self) -> list[str]:
        """A message for the operator about each thing that went wrong."""
        messages = []
        if self.port_failure:
            messages.append(f"The trigger port failed ({self.port_failure}), so some codes were not sent.")
        if self.lost_sync:
            caveat = CAVEATS["sync_lost"]
            messages.append(f"{caveat.warning} {caveat.remedy}")
        if self.unscored:
            answers = counted_as(self.unscored, "spoken answer")
            messages.append(f"The run has no scores until `numbooth review` has been used to enter {answers}.")
        if self.error:
            messages.append(self.error)
        return messages

    def describe(self) -> str:
        """Tell the operator how the run ended, what was saved, and any troubles or quality flags."""
        if self.error and not self.complete:
            return self.error
        saved = f"{counted_as(self.trials, 'trial')} saved to {self.files.trials}"
        ending = f"Complete, with {saved}." if self.complete else f"Ended early with {saved}. It can be resumed."
        sentences = [ending, *self.troubles]
        if self.complete and not self.error:
            try:
                flags = first_run(score_file(self.files.trials, self.scorer))["flags"]
            except NumboothError as error:
                sentences.append(str(error))
            else:
                if flags:
                    sentences.append(f"Flags: {flag_labels(flags)}.")
        return " ".join(sentences)


def tell(message: str) -> None:
    """Print a line for the operator."""
    print(message, file=sys.stderr, flush=True)


@functools.cache
def versions() -> dict[str, str]:
    """Return the versions of Numbooth, of the libraries that its timing rests on, of Python and of the system."""
    libraries = {name: version(name) for name in ("psychopy", "pyglet", "pyserial")}
    return code_identity() | libraries | {"python": platform.python_version(), "system": platform.platform()}


def perform(prepared: PreparedRun, station: Station, thank: bool = True, with_results: bool = True) -> RunOutcome:
    """Carry out a run, save it, and show its last screen.

    NumboothError or Stopped is raised only before the run has any files. After that, the outcome says what happened.

    Args:
        prepared: The run.
        station: The open window, with its inputs and outputs.
        thank: Whether a complete run that has no result screen ends on a word of thanks.
        with_results: False leaves the result screen out, whatever the settings say.
    """
    run = prepared.run
    station.display.use(run.settings.look)
    if station.box and not station.booth.left_key:
        buttons = ask_for_buttons(Stage(station, run.text), space_means="takes button 1 for left and 2 for right")
        station.booth = station.booth.model_copy(update=buttons or USUAL_BUTTONS)
    stage = Stage(station, run.text)
    _check_screens_fit(prepared, station)
    station.note.set(trials_file=None, port=_port_state(station))
    stage.warn_operator()

    complete = False
    error = None
    with contextlib.ExitStack() as stack:
        if prepared.sounds:
            stack.enter_context(station.speaker_open())
        if prepared.uses_microphone:
            stack.enter_context(station.microphone_open())
        files, booth = _open_run(prepared, station, stack)
        trials_file = f"{files.folder.name}/{files.trials.name}"
        station.note.set(trials_file=trials_file, trials_planned=int(prepared.plan.trials_planned))
        try:
            _run_procedure(prepared, booth)
            complete = True
        except Stopped:
            pass
        except NumboothError as failure:
            error = str(failure)

    # The run is over and saved, so neither Escape nor a fault from here on changes it.
    try:
        if complete and run.settings.show_results and with_results and not _count_unscored(run.saved):
            _show_results(prepared, files, stage)
        elif complete and thank:
            stage.play([timed("thanks", Text(run.text("thanks"), size=0.03), ms=THANKS_MS)])
    except Stopped:
        pass
    except NumboothError as failure:
        error = f"Its results could not be shown. {failure}"
    return RunOutcome(
        files=files,
        scorer=prepared.scorer,
        complete=complete,
        trials=len(run.saved),
        error=error,
        port_failure=station.line.failure,
        lost_sync="sync_lost" in station.caveats,
        unscored=_count_unscored(run.saved),
    )


def _count_unscored(rows: Sequence[Trial]) -> int:
    return sum(isinstance(row, SpokenTrial) and bool(row.unscored) for row in rows if row.phase == "test")


def heaviest_screen(prepared: PreparedRun, station: Station) -> Sequence[Element]:
    """Return the elements of the task's largest and costliest screen, at this station's stimulus size."""
    task = prepared.task
    run = prepared.run
    layout = replace(layout_for(station, run.text), large=run.settings.is_for_children)
    with mistakes_named(task.heaviest):
        elements = list(task.heaviest(layout, stimulus_size(station, run.settings), run, prepared.plan))
        check_elements(elements, run.settings.look)
    return elements


def _check_screens_fit(prepared: PreparedRun, station: Station) -> None:
    """Refuse a run whose largest screen does not fit the window, and quote any text that is too large."""
    elements = heaviest_screen(prepared, station)
    if station.display.fits(elements):
        return
    message = (
        f"The {prepared.task.name} screens do not fit this window. Lower stimulus_height or stimulus_deg, or use a "
        "wider screen."
    )
    too_large = [
        element.text for element in elements if isinstance(element, Text) and not station.display.fits([element])
    ]
    if too_large:
        message += f" The text that does not fit is '{too_large[0]}'{_row_that_shows(too_large[0], prepared)}."
    raise NumboothError(message)


def _row_that_shows(text: str, prepared: PreparedRun) -> str:
    """Word where the conditions file has the words of this text, or return "" if it has none of them."""
    listed = prepared.run.listed
    if not listed:
        return ""

    def letters_in_text(item: Listable) -> int:
        words = [part for part in item.listing.shown.values() if isinstance(part, str)]
        return sum(len(word) for word in words if word in text)

    best = max(listed.items, key=letters_in_text)
    return f", from row {best.listing.line} of {listed.path}" if letters_in_text(best) else ""


def _port_state(station: Station) -> str:
    """Return what the live view says of the trigger port."""
    if not station.booth.trigger:
        return "unused"
    return "lost" if station.line.failure else "working"


def _open_run(prepared: PreparedRun, station: Station, stack: contextlib.ExitStack) -> tuple[RunFiles, Booth]:
    """Claim the run's files for as long as the stack lasts, and return them with the booth that writes to them."""
    run = prepared.run
    try:
        files = _claim_files(prepared, station, stack)
        meta = _meta_with_new_segment(prepared, station, files)
        columns = meta.columns(prepared.scorer.row)
        recorder = run_with_timeout(lambda: Recorder(files, meta, columns, station.durable))
    except OSError as error:
        raise NumboothError(f"The run's files cannot be made in {prepared.data_folder}: {cause_of(error)}.") from None
    booth = Booth(
        station=station,
        recorder=recorder,
        stamp=_stamp(meta, prepared.plan.trials_planned),
        settings=run.settings,
        text=run.text,
        codes={**prepared.task.codes, **runtime_codes(meta.task, prepared.study_folder)},
        saved=run.saved,
        step_kind=prepared.scorer.step_kind,
    )
    return files, booth


def _claim_files(prepared: PreparedRun, station: Station, stack: contextlib.ExitStack) -> RunFiles:
    """Lock the files of the run that is resumed, or those of a new run. A new run gets its copy of the conditions."""
    meta = prepared.meta
    if prepared.unfinished:
        return stack.enter_context(claim_unfinished(prepared.unfinished, meta, prepared.scorer.row, mend=True))
    files = stack.enter_context(claim_new_run(prepared.data_folder, meta.participant, meta.session, meta.task))
    if meta.conditions_file:
        copy = files.conditions(meta.conditions_file)
        run_with_timeout(lambda: replace_file(copy, prepared.conditions_content, station.durable))
    return files


def _meta_with_new_segment(prepared: PreparedRun, station: Station, files: RunFiles) -> Meta:
    meta = prepared.meta
    return meta.model_copy(
        update={
            "run": files.run,
            "status": "running",
            "segments": [*meta.segments, _new_segment(prepared, station)],
            # A run that an earlier version began lacks the codes that were added since.
            "trigger_codes": meta.trigger_codes | runtime_codes(meta.task, prepared.study_folder),
        }
    )


def _new_segment(prepared: PreparedRun, station: Station) -> Segment:
    """Describe the booth and the software of the segment that is about to begin."""
    booth = station.booth
    screen = station.display.describe()
    height = stimulus_size(station, prepared.run.settings)
    height_px = round(height * screen["unit_px"]) if "unit_px" in screen else None
    sound = None
    if station.speaker:
        checksums = {played.name: played.sha256 for played in prepared.sounds}
        sound = {**station.speaker.describe(), "files": checksums}
    return Segment(
        segment=len(prepared.meta.segments) + 1,
        started_at=timestamp_now(),
        versions=versions(),
        booth_name=booth.name,
        booth=booth.model_dump(mode="json"),
        screen=dict(screen),
        refresh_hz=round(station.refresh.hz, 3),
        frame_locked=station.frame_locked,
        keyboard_backend=station.keyboard,
        trigger_device=" and ".join(booth.triggers) or None,
        stimulus={"height": round(height, 5), "px": height_px, "deg": _visual_angle_deg(height, station)},
        task_code_sha256=prepared.code_sha256,
        task_files_sha256=prepared.task_files_sha256,
        timing_caveats=list(station.caveats),
        sound=sound,
        pictures=prepared.run.picture.checksums or None,
        microphone=dict(station.voice.describe()) if station.voice else None,
        response_box=dict(station.box.describe()) if station.box else None,
    )


def _visual_angle_deg(height: float, station: Station) -> float | None:
    """Turn a share of the window's height into degrees. Return None if the booth file does not give the geometry."""
    booth = station.booth
    if not (booth.screen_height_cm and booth.distance_cm):
        return None
    height_cm = height / station.display.screen_to_window * booth.screen_height_cm
    angle_rad = 2 * math.atan(height_cm / 2 / booth.distance_cm)
    return round(math.degrees(angle_rad), 3)


def _stamp(meta: Meta, trials_planned: int) -> Stamp:
    """Return the cells that every row of this segment shares. Most are copied from meta.json's keys of that name."""
    names = [field.name for field in dataclasses.fields(Stamp) if field.name in Meta.model_fields]
    return Stamp(
        **{name: getattr(meta, name) for name in names},
        segment=len(meta.segments),
        trials_planned=trials_planned,
        frame_locked=meta.segments[-1].frame_locked,
    )


def _run_procedure(prepared: PreparedRun, booth: Booth) -> None:
    procedure = prepared.task.procedure
    with booth, mistakes_named(procedure):
        procedure(booth, prepared.run, prepared.plan)
        if booth.awaits_record and prepared.scorer.step_kind.measures_performance:
            raise TaskMistake("The procedure asked for an answer and never passed it to booth.record.")


def _show_results(prepared: PreparedRun, files: RunFiles, stage: Stage) -> None:
    run = prepared.run
    scored = score_file(files.trials, prepared.scorer)
    footer = run.text("saved")
    if run.settings.suggest_next:
        footer += " " + suggest_next_task(run.text, prepared.meta, prepared.data_folder, prepared.study_folder)
    with mistakes_named(prepared.task.results):
        card = prepared.task.results(run, prepared.plan, scored)
        elements = lay_out_card(card, footer.strip())
        # The last element is the footer. It is not checked, since it may quote a task that has another font.
        check_elements(elements[:-1], run.settings.look)
    stage.show_until_continue("results", elements)
