"""Running the self-test and saving its record."""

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
from experiments.booth.equipment.station import open_station
from experiments.booth.playing.stage import Stage
from experiments.booth.timing.frame_loop import Stopped
from experiments.booth.triggers.devices import open_port
from experiments.operator_screens import booth_probes
from experiments.operator_screens.booth_probes import Finding
from experiments.session.claims import CHECKS
from experiments.session.request import Request, now, prepare
from experiments.session.runner import tell, versions
from experiments.task import load_task


def _findings(booth: BoothFile, out: Path, study_folder: Path | None) -> Iterator[Finding]:
    prepared = []
    with scratch_folder() as nowhere:
        for name in task_names(study_folder):
            try:
                prepared.append(
                    prepare(load_task(name, study_folder), Request("check", nowhere, study_folder=study_folder))
                )
            except NumboothError as error:
                if name not in lab_tasks(study_folder):
                    raise
                yield Finding(f"Frames: {name}", "fail", "the task cannot be loaded", str(error))
    yield booth_probes.data_folder(out)
    port_missing = False
    try:
        if booth.trigger:
            open_port(booth).close()
    except NumboothError as error:
        port_missing, booth = True, booth.model_copy(update={"trigger": None})
        yield Finding("Triggers", "fail", "the port cannot be opened", str(error))
    with open_station(booth, load_look(study_folder), refuse=False) as station:
        stage = Stage(station, load_wording("en"))
        yield from booth_probes.refresh(station)
        yield from booth_probes.screen(station)
        yield from (booth_probes.load(station, one) for one in prepared)
        yield booth_probes.sleep()
        if not port_missing:
            yield booth_probes.triggers(station, stage)
        yield from booth_probes.keyboard(station, stage, prepared)
        yield booth_probes.sound(station, stage, study_folder)


def _plot(findings: Sequence[Finding]) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    axes, start = figure.add_subplot(), 0
    for finding in findings:
        if count := len(finding.intervals_ms):
            axes.plot(range(start, start + count), finding.intervals_ms, ".", markersize=3, label=finding.name)
            start += count
    axes.set(
        xlabel="Frame",
        ylabel="Time since the flip before (ms)",
        title="Frame intervals",
        ylim=(0, 1.3 * axes.get_ylim()[1]),
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(ncols=4, loc="lower center", frameon=False, fontsize=8, markerscale=3)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=130)
    return picture.getvalue()


def check_booth(booth: BoothFile, out: Path, study_folder: Path | None) -> bool:
    """True unless something failed."""
    findings = []
    try:
        for finding in _findings(booth, out, study_folder):
            findings.append(finding)
            print(f"{finding.verdict.upper():5} {finding.name}: {finding.measured}", flush=True)
            if finding.remedy:
                print(f"      {finding.remedy}", flush=True)
    except Stopped:
        tell("The check was ended early, and no record was saved.")
        return False
    verdict = max((finding.verdict for finding in findings), key=("pass", "warn", "fail").index)
    record = {
        "verdict": verdict,
        "checked_at": now(),
        "booth": booth.model_dump(),
        "versions": versions(),
        "findings": [asdict(one) for one in findings],
    }
    stem = f"check_{datetime.now():%Y%m%dT%H%M%S}"
    try:
        write_files(out / CHECKS, {f"{stem}.json": json_text(record), f"{stem}.png": _plot(findings)})
    except NumboothError as error:
        tell(str(error))
        return False
    print(f"Overall: {verdict}. The record and its plot are {out / CHECKS / stem}.json and .png.")
    return verdict != "fail"
