"""The self-test's measurements, each with its verdict and remedy."""

import contextlib
import math
import secrets
import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from analysis.records.run_format.caveats import CAVEATS
from conditions.errors import NumboothError
from conditions.speech.sounds import load_speech
from conditions.tables.disk_calls import scratch_folder
from conditions.tables.writing import replace_file
from experiments.booth.equipment.listener import POLL_S, Question
from experiments.booth.equipment.refresh import VARIABLE, flip_intervals, is_still_fixed, objection, regular_share
from experiments.booth.equipment.station import Station
from experiments.booth.playing.stage import Stage
from experiments.booth.screens import Choices, Option, Text, prompt, timed
from experiments.session.claims import check_writable
from experiments.session.request import Prepared
from experiments.session.runner import heaviest_screen

Verdict = Literal["pass", "warn", "fail"]
LOAD_S = 2
DROPPED_WARN, DROPPED_FAIL = 0.005, 0.05  # Shares of frames.
SLEEP_WARN_MS, SLEEP_FAIL_MS = 2.5, 8
TRIAL_WRITES = 5
SLOW_DISK_MS = 100
LOW_DISK_MB = 500
KEY_WAIT_S = 10
WALK = tuple(1 << line for line in range(8))
WALK_STEP_MS = 250
SOUND_AFTER_MS = 3000


@dataclass(frozen=True)
class Finding:
    name: str
    verdict: Verdict
    measured: str
    remedy: str = ""
    intervals_ms: Sequence[float] = field(default=(), repr=False)


def _graded(
    name: str, measured: str, value: float, warn: float, fail: float, remedy: str, intervals_s: Sequence[float] = ()
) -> Finding:
    intervals_ms = [round(1000 * one, 3) for one in intervals_s]
    if value <= warn:
        return Finding(name, "pass", measured, intervals_ms=intervals_ms)
    return Finding(name, "fail" if value > fail else "warn", measured, remedy=remedy, intervals_ms=intervals_ms)


def refresh(station: Station) -> Iterator[Finding]:
    measured, display = station.refresh, station.display
    rate = (
        f"{measured.hz:.2f} Hz"
        if measured.frame_locked
        else f"no vertical sync; paced at {measured.hz:.0f} Hz in software"
    )
    if why := objection(measured, station.booth):
        yield Finding("Refresh rate", "fail", rate, why)
    elif measured.fault:
        yield Finding(
            "Refresh rate", "warn", rate, "Onsets are not frame-locked. Switch vertical sync on before collecting data."
        )
    else:
        yield Finding("Refresh rate", "pass", rate)
    intervals = flip_intervals(display, display.build([]), round(LOAD_S * measured.hz))
    off = 1 - regular_share(intervals, measured.period_s)
    text = f"SD {1000 * statistics.stdev(intervals):.2f} ms; {off:.1%} of {len(intervals)} intervals are irregular"
    yield _graded(
        "Regularity",
        text,
        value=off,
        warn=0.02,
        fail=0.1,
        remedy="Close other programs, and use full screen on one display.",
        intervals_s=intervals,
    )


def screen(station: Station) -> Iterator[Finding]:
    """What the system may do to the picture after we have handed it over."""
    facts, fault = station.display.describe(), station.refresh.fault

    def judged(name: str, measured: str, caveat: str) -> Finding:
        if caveat not in station.caveats:
            return Finding(name, "pass", measured)
        known = CAVEATS[caveat]
        return Finding(name, "fail" if known.unlocks else "warn", measured, f"{known.warning} {known.remedy}")

    scale = f"the system's scale is {facts['scaling_pct']}%" if facts["scaling_pct"] else "the system gives no scale"
    yield judged("Display scaling", f"{scale}; drawing {facts['width_px']} x {facts['height_px']} pixels", "stretched")
    if facts["full_screen"] or "windowed" in station.caveats:
        yield judged("Windowed mode", "off" if facts["full_screen"] else "on", "windowed")
    else:
        yield Finding(
            "Windowed mode", "warn", "on", f"The desktop may delay each picture. {CAVEATS['windowed'].remedy}"
        )
    if "macos_lag" in station.caveats:
        yield judged("System lag", "macOS", "macos_lag")
    if fault and fault != VARIABLE:
        yield Finding("Variable refresh", "warn", "cannot be told without a vertical sync", CAVEATS["no_sync"].remedy)
    elif fault or not is_still_fixed(station.display, station.display.build([]), station.refresh.period_s):
        remedy = "Switch G-Sync, FreeSync, Adaptive Sync or ProMotion off in the graphics settings or on the monitor."
        yield Finding("Variable refresh", "fail", "on: a late picture does not wait for the next refresh", remedy)
    else:
        yield Finding("Variable refresh", "pass", "off")


def load(station: Station, prepared: Prepared) -> Finding:
    task, run, display, period_s = prepared.task, prepared.run, station.display, station.refresh.period_s
    display.use(run.settings.look)
    name = f"Frames: {task.name}"
    try:
        elements = heaviest_screen(prepared, station)
    except NumboothError as error:
        return Finding(name, "fail", "its screens cannot be built", str(error))
    if not display.fits(elements):
        return Finding(name, "fail", "its screens do not fit", "Lower stimulus_height or stimulus_deg.")
    intervals = flip_intervals(display, display.build(elements), round(LOAD_S / period_s))
    dropped = sum(max(0, round(interval / period_s) - 1) for interval in intervals)
    remedy = "Close other programs, update the graphics driver, or lower the resolution or refresh rate."
    return _graded(
        name,
        f"{dropped} dropped in {len(intervals)} frames",
        value=dropped / len(intervals),
        warn=DROPPED_WARN,
        fail=DROPPED_FAIL,
        remedy=remedy,
        intervals_s=intervals,
    )


def keyboard(station: Station, stage: Stage, prepared: Sequence[Prepared]) -> Iterator[Finding]:
    if station.keyboard == "ptb":
        yield Finding("Keyboard back end", "pass", "Psychtoolbox queue")
    else:
        remedy = "Reinstall psychtoolbox. On macOS, allow Input Monitoring for the terminal."
        yield Finding("Keyboard back end", "warn", "window events, with no hardware timing", remedy)
    booth = station.booth
    answer_keys = [key for one in prepared for key in one.run.settings.answer_keys]
    if booth.left_key and booth.right_key:
        answer_keys = [booth.left_key, booth.right_key]
    keys = list(dict.fromkeys([stage.layout.onward().options[0].keys[0], *answer_keys]))
    for done, key in enumerate(keys):
        label = stage.layout.key_name(key)
        page = stage.layout.page(
            "Key test", f"Key {done + 1} of {len(keys)}. Press:", [Text(label, y=-0.05, size=0.07, colour="accent")]
        )
        screen = prompt("key_test", *page, limit_ms=1000 * KEY_WAIT_S)
        collected = stage.play([screen], Question(Choices((Option(key, (key,)),)))).collected
        if not (collected and collected.response.finished):
            remedy = "If you did press it, check the cable, and keyboard_layout and the keys in the booth file."
            yield Finding("Key test", "warn", f"{label} did not arrive within {KEY_WAIT_S} s", remedy)
            return
    yield Finding("Key test", "pass", f"{', '.join(map(stage.layout.key_name, keys))} arrived")


def sleep() -> Finding:
    slept_ms = []
    for _ in range(200):
        start = time.perf_counter()
        time.sleep(POLL_S)
        slept_ms.append(1000 * (time.perf_counter() - start))
    usual, slow = statistics.median(slept_ms), statistics.quantiles(slept_ms, n=20)[-1]
    text = f"a {1000 * POLL_S:g} ms sleep takes {usual:.2f} ms; 95% take under {slow:.2f} ms"
    return _graded(
        "Sleep",
        text,
        value=slow,
        warn=SLEEP_WARN_MS,
        fail=SLEEP_FAIL_MS,
        remedy="Response triggers will be this late. Use mains power and a high-performance power plan.",
    )


def triggers(station: Station, stage: Stage) -> Finding:
    if not station.line.port:
        return Finding("Triggers", "pass", "no device is set, so none was tested")
    pages = (stage.layout.page("Trigger lines", f"Line {line + 1} of 8: code {code}") for line, code in enumerate(WALK))
    stage.play([timed("walk", *page, ms=WALK_STEP_MS, trigger=code) for page, code in zip(pages, WALK, strict=True)])
    if station.line.failure:
        return Finding("Triggers", "fail", station.line.failure, "Reconnect the device and check again.")
    return Finding("Triggers", "pass", f"sent {', '.join(map(str, WALK))}; see that the recorder shows exactly these")


def sound(station: Station, stage: Stage, study_folder: Path | None) -> Finding:
    """Only a person can say that it reaches the ears, so they are asked which digit they heard."""
    digit = secrets.choice("123456789")
    page = stage.layout.page(
        "Sound test", "Put on the headphones, and press the digit that you hear. Space skips this."
    )
    keys = Choices(tuple(Option(key, (key,)) for key in (*"123456789", "space")))
    with contextlib.ExitStack() as stack:
        try:
            speaker = stack.enter_context(station.sounding())
        except NumboothError as error:
            if station.booth.sound_device:
                return Finding("Sound", "fail", "its device cannot be opened", str(error))
            return Finding(
                "Sound", "pass", "there is no output, so spoken protocols would be refused; no other needs one"
            )
        try:
            spoken = timed("sound_test", *page, ms=1, sound=load_speech(digit, "en", study_folder, math.inf)[digit])
            screens = [
                timed("sound_test", *page, ms=SOUND_AFTER_MS, listen=True),
                spoken,
                prompt("sound_test", *page, limit_ms=1000 * KEY_WAIT_S),
            ]
            collected = stage.play(screens, Question(keys)).collected
        except NumboothError as error:
            return Finding("Sound", "fail", "nothing was played", str(error))
        facts = "{device}, with a latency of {latency_ms:g} ms".format(**speaker.describe())
    key = collected.response.value if collected and collected.response.finished else None
    if key in (digit, "space"):
        return Finding("Sound", "pass", f"{facts}; {'it was heard' if key == digit else 'listening was skipped'}")
    remedy = "Check the plug and the volume, and sound_device in the booth file. Only spoken protocols need sound."
    return Finding("Sound", "warn", f"{facts}; the spoken {digit} was not entered", remedy)


def data_folder(out: Path) -> Finding:
    try:
        free_mb = check_writable(out)
        with scratch_folder(out) as scratch:
            start = time.perf_counter()
            for _ in range(TRIAL_WRITES):
                replace_file(scratch / "probe", b"probe")
            sync_ms = 1000 * (time.perf_counter() - start) / TRIAL_WRITES
    except (NumboothError, OSError) as error:
        return Finding("Data folder", "fail", f"{out} cannot take a run", str(error))
    measured = f"{free_mb / 1000:.1f} GB free; a synced write takes {sync_ms:.0f} ms"
    if free_mb < LOW_DISK_MB or sync_ms > SLOW_DISK_MS:
        return Finding(
            "Data folder",
            "warn",
            measured,
            "Use a local disk with room to spare. A slow one lengthens the gaps between trials.",
        )
    return Finding("Data folder", "pass", measured)
