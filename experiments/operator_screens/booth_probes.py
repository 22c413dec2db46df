"""The self-test's measurements, each with its verdict and remedy."""

import contextlib
import math
import secrets
import statistics
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from analysis.records.run_format.caveats import CAVEATS
from conditions.errors import NumboothError
from conditions.speech.sounds import load_speech
from conditions.tables.disk_calls import scratch_folder
from conditions.tables.writing import replace_file
from experiments.booth.equipment.listener import POLL_S, Question
from experiments.booth.equipment.refresh import (
    VARIABLE_REFRESH,
    flip_intervals,
    is_still_fixed,
    regular_share,
    why_display_is_refused,
)
from experiments.booth.equipment.station import Station
from experiments.booth.playing.stage import Stage
from experiments.booth.screens import Choices, Option, Text, prompt, timed
from experiments.session.claims import check_writable
from experiments.session.request import PreparedRun
from experiments.session.runner import heaviest_screen

Verdict = Literal["pass", "warn", "fail"]


@dataclass(frozen=True)
class Finding:
    """Holds what one probe found. Its fields are saved in the check's record."""

    name: str
    verdict: Verdict
    measured: str
    remedy: str = ""
    intervals_ms: Sequence[float] = field(default=(), repr=False)  # Between flips, where the probe measured them.


@dataclass(frozen=True)
class _Limits:
    """Grades a measurement of which less is better."""

    warn_above: float
    fail_above: float

    def verdict_on(self, value: float) -> Verdict:
        if value <= self.warn_above:
            return "pass"
        return "fail" if value > self.fail_above else "warn"


LOAD_S = 2  # How long each measurement of frame intervals lasts.
IRREGULAR_SHARE_LIMITS = _Limits(warn_above=0.02, fail_above=0.1)
DROPPED_SHARE_LIMITS = _Limits(warn_above=0.005, fail_above=0.05)
SLEEP_MS_LIMITS = _Limits(warn_above=2.5, fail_above=8)
SLEEPS_TIMED = 200
WRITES_TIMED = 5
SLOW_DISK_MS = 100
LOW_DISK_MB = 500
KEY_WAIT_S = 10
ONE_LINE_CODES = (1, 2, 4, 8, 16, 32, 64, 128)  # Each raises one of a trigger port's eight lines.
ONE_LINE_MS = 250
SPOKEN_DIGITS = "123456789"
SOUND_AFTER_MS = 3000


def _graded(name: str, verdict: Verdict, measured: str, remedy: str, intervals_s: Sequence[float] = ()) -> Finding:
    """Make a finding that gives its remedy only if it did not pass."""
    intervals_ms = [round(1000 * interval_s, 3) for interval_s in intervals_s]
    return Finding(name, verdict, measured, "" if verdict == "pass" else remedy, intervals_ms)


def probe_refresh_rate(station: Station) -> Finding:
    """Judge the refresh rate that was measured when the window opened."""
    refresh = station.refresh
    if refresh.frame_locked:
        measured = f"{refresh.hz:.2f} Hz"
    else:
        measured = f"no vertical sync, so frames are shown at {refresh.hz:.0f} Hz by the clock"
    why_refused = why_display_is_refused(refresh, station.booth)
    if why_refused:
        return Finding("Refresh rate", "fail", measured, why_refused)
    if refresh.fault:
        remedy = "The times of stimuli may be off by a frame. Switch vertical sync on before collecting data."
        return Finding("Refresh rate", "warn", measured, remedy)
    return Finding("Refresh rate", "pass", measured)


def probe_regularity(station: Station) -> Finding:
    """Measure how evenly the frames of an empty screen follow each other."""
    display = station.display
    intervals_s = flip_intervals(display, display.build([]), round(LOAD_S * station.refresh.hz))
    irregular_share = 1 - regular_share(intervals_s, station.refresh.period_s)
    sd_ms = 1000 * statistics.stdev(intervals_s)
    measured = f"SD {sd_ms:.2f} ms; {irregular_share:.1%} of {len(intervals_s)} intervals are irregular"
    remedy = "Close other programs, and use full screen on one display."
    return _graded("Regularity", IRREGULAR_SHARE_LIMITS.verdict_on(irregular_share), measured, remedy, intervals_s)


def probe_window(station: Station) -> list[Finding]:
    """Judge what the system may do to a picture after we have handed it over: stretch it, or delay it."""
    facts = station.display.describe()
    scale = (
        f"the system's display scale is {facts['scaling_pct']}%"
        if facts["scaling_pct"]
        else "the system does not say whether it enlarges the picture"
    )
    scale_and_size = f"{scale}; drawing {facts['width_px']} x {facts['height_px']} pixels"
    findings = [_judged_by_caveat(station, "Display scaling", scale_and_size, caveat="stretched")]

    if facts["full_screen"] or "windowed" in station.caveats:
        windowed = "off" if facts["full_screen"] else "on"
        findings.append(_judged_by_caveat(station, "Windowed mode", windowed, caveat="windowed"))
    else:
        remedy = f"The desktop may delay each picture. {CAVEATS['windowed'].remedy}"
        findings.append(Finding("Windowed mode", "warn", "on", remedy))

    if "macos_lag" in station.caveats:
        findings.append(_judged_by_caveat(station, "System lag", "macOS", caveat="macos_lag"))
    return findings


def _judged_by_caveat(station: Station, name: str, measured: str, caveat: str) -> Finding:
    """Make a finding that passes unless the station has this caveat."""
    if caveat not in station.caveats:
        return Finding(name, "pass", measured)
    meaning = CAVEATS[caveat]
    return Finding(name, "fail" if meaning.unlocks else "warn", measured, f"{meaning.warning} {meaning.remedy}")


def probe_variable_refresh(station: Station) -> Finding:
    """Test whether the monitor keeps a fixed rate when a picture comes late."""
    name = "Variable refresh"
    fault = station.refresh.fault
    display = station.display
    if fault and fault != VARIABLE_REFRESH:
        return Finding(name, "warn", "cannot be tested without a vertical sync", CAVEATS["no_sync"].remedy)
    if fault == VARIABLE_REFRESH or not is_still_fixed(display, display.build([]), station.refresh.period_s):
        remedy = "Switch G-Sync, FreeSync, Adaptive Sync or ProMotion off in the graphics settings or on the monitor."
        return Finding(name, "fail", "on: a late picture does not wait for the next refresh", remedy)
    return Finding(name, "pass", "off")


def probe_heaviest_screen(station: Station, prepared: PreparedRun) -> Finding:
    """Show a task's heaviest screen, and count the frames that are dropped."""
    name = f"Frames: {prepared.task.name}"
    display = station.display
    period_s = station.refresh.period_s
    display.use(prepared.run.settings.look)
    try:
        elements = heaviest_screen(prepared, station)
    except NumboothError as error:
        return Finding(name, "fail", "its screens cannot be built", str(error))
    if not display.fits(elements):
        return Finding(name, "fail", "its screens do not fit", "Lower stimulus_height or stimulus_deg.")

    intervals_s = flip_intervals(display, display.build(elements), round(LOAD_S / period_s))
    frames_per_interval = [round(interval_s / period_s) for interval_s in intervals_s]
    dropped = sum(frames - 1 for frames in frames_per_interval if frames > 1)
    verdict = DROPPED_SHARE_LIMITS.verdict_on(dropped / len(intervals_s))
    remedy = "Close other programs, update the graphics driver, or lower the resolution or refresh rate."
    return _graded(name, verdict, f"{dropped} dropped in {len(intervals_s)} frames", remedy, intervals_s)


def probe_keyboard_back_end(station: Station) -> Finding:
    """Say whether key presses are timed by the hardware queue."""
    if station.keyboard == "ptb":
        return Finding("Keyboard timing", "pass", "exact, through Psychtoolbox")
    remedy = "Reinstall psychtoolbox. On macOS, allow Input Monitoring for the terminal."
    return Finding("Keyboard timing", "warn", "keys are timed only roughly, up to a frame late", remedy)


def probe_keys(station: Station, stage: Stage, prepared_tasks: Sequence[PreparedRun]) -> Finding:
    """Ask the operator to press each key that a participant will need, and stop at the first that does not arrive."""
    keys = _keys_to_test(station, stage, prepared_tasks)
    for number, key in enumerate(keys, 1):
        key_name = stage.layout.key_name(key)
        key_text = Text(key_name, y=-0.05, size=0.07, colour="accent")
        page = stage.layout.page("Key test", f"Key {number} of {len(keys)}. Press:", [key_text])
        screen = prompt("key_test", *page, limit_ms=1000 * KEY_WAIT_S)
        only_this_key = Choices((Option(key, (key,)),))
        collected = stage.play([screen], Question(only_this_key)).collected
        if not (collected and collected.response.finished):
            remedy = "If you did press it, check the cable, and keyboard_layout and the keys in the booth file."
            return Finding("Key test", "warn", f"{key_name} did not arrive within {KEY_WAIT_S} s", remedy)
    key_names = [stage.layout.key_name(key) for key in keys]
    return Finding("Key test", "pass", f"{', '.join(key_names)} arrived")


def _keys_to_test(station: Station, stage: Stage, prepared_tasks: Sequence[PreparedRun]) -> list[str]:
    """List the key that turns a page, and then the button box's two keys or else every task's answer keys."""
    booth = station.booth
    page_key = stage.layout.onward().options[0].keys[0]
    keys = [page_key]
    if booth.left_key and booth.right_key:
        keys += [booth.left_key, booth.right_key]
    else:
        for prepared in prepared_tasks:
            keys += prepared.run.settings.answer_keys
    return list(dict.fromkeys(keys))


def probe_sleep() -> Finding:
    """Measure how long the key thread's short sleep really takes, since a response trigger waits for it."""
    slept_ms = []
    for _ in range(SLEEPS_TIMED):
        start_s = time.perf_counter()
        time.sleep(POLL_S)
        slept_ms.append(1000 * (time.perf_counter() - start_s))
    median_ms = statistics.median(slept_ms)
    percentile_95_ms = statistics.quantiles(slept_ms, n=20)[-1]
    measured = f"waiting for {1000 * POLL_S:g} ms takes {median_ms:.2f} ms; 95% take under {percentile_95_ms:.2f} ms"
    remedy = "Response triggers will be this late. Use mains power and a high-performance power plan."
    return _graded("Sleep", SLEEP_MS_LIMITS.verdict_on(percentile_95_ms), measured, remedy)


def probe_triggers(station: Station, stage: Stage) -> Finding:
    """Raise each line of the trigger port in turn, for the operator to see on the recorder."""
    if not station.line.port:
        return Finding("Triggers", "pass", "no device is set, so none was tested")
    screens = []
    for line, code in enumerate(ONE_LINE_CODES, 1):
        page = stage.layout.page("Trigger lines", f"Line {line} of {len(ONE_LINE_CODES)}: code {code}")
        screens.append(timed("walk", *page, ms=ONE_LINE_MS, trigger=code))
    stage.play(screens)
    if station.line.failure:
        return Finding("Triggers", "fail", station.line.failure, "Reconnect the device and check again.")
    codes = ", ".join(str(code) for code in ONE_LINE_CODES)
    return Finding("Triggers", "pass", f"sent {codes}; see that the recorder shows exactly these")


def probe_sound(station: Station, stage: Stage, study_folder: Path | None) -> Finding:
    """Speak a digit and ask which it was, since only a person can say that the sound reaches the ears."""
    digit = secrets.choice(SPOKEN_DIGITS)
    page = stage.layout.page(
        "Sound test", "Put on the headphones, and press the digit that you hear. Space skips this."
    )
    choices = Choices(tuple(Option(key, (key,)) for key in (*SPOKEN_DIGITS, "space")))
    # With a stack, a device that cannot be opened is told apart from a sound that cannot be played.
    with contextlib.ExitStack() as stack:
        try:
            speaker = stack.enter_context(station.speaker_open())
        except NumboothError as error:
            if station.booth.sound_device:
                return Finding("Sound", "fail", "its device cannot be opened", str(error))
            return Finding(
                "Sound", "pass", "there is no output, so spoken protocols would be refused; no other needs one"
            )
        try:
            speech = load_speech(digit, "en", study_folder, math.inf)[digit]
            screens = [
                timed("sound_test", *page, ms=SOUND_AFTER_MS, listen=True),
                timed("sound_test", *page, ms=1, sound=speech),
                prompt("sound_test", *page, limit_ms=1000 * KEY_WAIT_S),
            ]
            collected = stage.play(screens, Question(choices)).collected
        except NumboothError as error:
            return Finding("Sound", "fail", "nothing was played", str(error))
        facts = speaker.describe()

    device = f"{facts['device']}, with a latency of {facts['latency_ms']:g} ms"
    if "uncertainty_ms" in facts:
        device += f", plus a delay in Windows' mixer that varies in steps of {facts['uncertainty_ms']} ms"
    pressed = collected.response.value if collected and collected.response.finished else None
    if pressed == digit:
        return Finding("Sound", "pass", f"{device}; it was heard")
    if pressed == "space":
        return Finding("Sound", "pass", f"{device}; listening was skipped")
    remedy = "Check the plug and the volume, and sound_device in the booth file. Only spoken protocols need sound."
    return Finding("Sound", "warn", f"{device}; the spoken {digit} was not entered", remedy)


def probe_data_folder(out: Path) -> Finding:
    """Measure the free space in the data folder `out`, and how long a write takes to reach its disk."""
    try:
        free_mb = check_writable(out)
        with scratch_folder(out) as scratch:
            start_s = time.perf_counter()
            for _ in range(WRITES_TIMED):
                replace_file(scratch / "probe", b"probe")
            write_ms = 1000 * (time.perf_counter() - start_s) / WRITES_TIMED
    except (NumboothError, OSError) as error:
        return Finding("Data folder", "fail", f"{out} cannot take a run", str(error))
    measured = f"{free_mb / 1000:.1f} GB free; saving a row takes {write_ms:.0f} ms"
    if free_mb < LOW_DISK_MB or write_ms > SLOW_DISK_MS:
        remedy = "Use a local disk with room to spare. A slow one lengthens the gaps between trials."
        return Finding("Data folder", "warn", measured, remedy)
    return Finding("Data folder", "pass", measured)
