"""`numbooth check`: running the booth's self-test and saving its record."""

import contextlib
import io
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from analysis.output.writing import json_text, write_files
from conditions.config.booth_file import BoothFile
from conditions.config.wording import load_wording
from conditions.errors import NumboothError
from conditions.registry import lab_tasks, task_names
from conditions.settings import load_look
from conditions.tables.disk_calls import scratch_folder
from experiments.booth.boxes.response_box import ResponseBox
from experiments.booth.equipment.station import open_station
from experiments.booth.playing.stage import Stage
from experiments.booth.timing.frame_loop import Stopped
from experiments.booth.triggers.devices import open_port
from experiments.operator_screens import booth_probes, input_probes
from experiments.operator_screens.booth_probes import Finding
from experiments.session.claims import CHECKS
from experiments.session.request import Request, prepare, timestamp_now
from experiments.session.runner import tell, versions
from experiments.task import load_task

VERDICTS_FROM_BEST_TO_WORST = ("pass", "warn", "fail")


def check_booth(booth: BoothFile, out: Path, study_folder: Path | None, booth_file: Path | None = None) -> bool:
    """Test the booth, print each finding, and save the record in the data folder `out`.

    A response box's left and right buttons are saved in `booth_file`, if that does not name them yet.
    Return False if a test failed, if the check was ended early, or if its record could not be saved.
    """
    findings = []
    try:
        for finding in _run_probes(booth, out, study_folder, booth_file):
            findings.append(finding)
            print(f"{finding.verdict.upper():5} {finding.name}: {finding.measured}", flush=True)
            if finding.remedy:
                print(f"      {finding.remedy}", flush=True)
    except Stopped:
        tell("The check was ended early, and no record was saved.")
        return False

    verdicts = [finding.verdict for finding in findings]
    worst_verdict = max(verdicts, key=VERDICTS_FROM_BEST_TO_WORST.index)
    record = {
        "verdict": worst_verdict,
        "checked_at": timestamp_now(),
        "booth": booth.model_dump(),
        "versions": versions(),
        "findings": [asdict(finding) for finding in findings],
    }
    stem = f"check_{datetime.now():%Y%m%dT%H%M%S}"
    try:
        write_files(out / CHECKS, {f"{stem}.json": json_text(record), f"{stem}.png": _plot_intervals(findings)})
    except NumboothError as error:
        tell(str(error))
        return False
    print(f"Overall: {worst_verdict}. The record and its plot are {out / CHECKS / stem}.json and .png.")
    return worst_verdict != "fail"


def _run_probes(booth: BoothFile, out: Path, study_folder: Path | None, booth_file: Path | None) -> Iterator[Finding]:
    """Yield each finding as soon as it is made, so that it can be printed while the check goes on."""
    prepared_tasks = []
    with scratch_folder() as nowhere:
        for name in task_names(study_folder):
            try:
                task = load_task(name, study_folder)
                prepared_tasks.append(prepare(task, Request("check", nowhere, study_folder=study_folder)))
            except NumboothError as error:
                if name not in lab_tasks(study_folder):
                    raise
                yield Finding(f"Frames: {name}", "fail", "the task cannot be loaded", str(error))
    yield booth_probes.probe_data_folder(out)

    is_port_missing = False
    try:
        if booth.trigger:
            open_port(booth).close()
    except NumboothError as error:
        is_port_missing = True
        booth = booth.model_copy(update={"trigger": None})  # The other probes go on without it.
        yield Finding("Triggers", "fail", "the port cannot be opened", str(error))

    try:
        if booth.responses:
            with contextlib.closing(ResponseBox(booth)) as box:
                box.connect()
    except NumboothError as error:
        booth = booth.model_copy(update={"responses": None})
        yield Finding("Response box", "fail", "it cannot be opened", str(error))

    with open_station(booth, load_look(study_folder), refuse=False) as station:
        stage = Stage(station, load_wording("en"))
        yield booth_probes.probe_refresh_rate(station)
        yield booth_probes.probe_regularity(station)
        yield from booth_probes.probe_window(station)
        yield booth_probes.probe_variable_refresh(station)
        for prepared in prepared_tasks:
            yield booth_probes.probe_heaviest_screen(station, prepared)
        yield booth_probes.probe_sleep()
        if not is_port_missing:
            yield booth_probes.probe_triggers(station, stage)
        yield booth_probes.probe_keyboard_back_end(station)
        if station.box:
            yield input_probes.probe_response_box(station, stage, booth_file)
        else:
            yield booth_probes.probe_keys(station, stage, prepared_tasks)
        yield booth_probes.probe_sound(station, stage, study_folder)
        yield input_probes.probe_microphone(station, stage)


def _plot_intervals(findings: Sequence[Finding]) -> bytes:
    """Plot the frame intervals of every finding that has any, one after the other, as a PNG."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    axes = figure.add_subplot()
    first_frame = 0
    for finding in findings:
        if finding.intervals_ms:
            frames = range(first_frame, first_frame + len(finding.intervals_ms))
            axes.plot(frames, finding.intervals_ms, ".", markersize=3, label=finding.name)
            first_frame += len(frames)
    _, top_ms = axes.get_ylim()
    axes.set(xlabel="Frame", ylabel="Time between frames (ms)", title="Frame intervals", ylim=(0, 1.3 * top_ms))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(ncols=4, loc="lower center", frameon=False, fontsize=8, markerscale=3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    return picture.getvalue()
