"""The self-test's measurements of the response box and the microphone."""

import contextlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import tomlkit

from analysis.voice.bands import decibels
from analysis.voice.onsets import find_onset
from conditions.errors import NumboothError, cause_of
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.writing import replace_file
from experiments.booth.equipment.listener import Question
from experiments.booth.equipment.station import Station
from experiments.booth.playing.button_naming import ask_for_buttons
from experiments.booth.playing.stage import Stage
from experiments.booth.responses.spoken import VOICE, Spoken
from experiments.booth.screens import prompt, timed
from experiments.booth.voice.recording import LEAD_S, Recording
from experiments.operator_screens.booth_probes import Finding

QUIET_MS = 1500
SPEAK_WITHIN_MS = 10_000
SPEAKING_MS = 2000
CLIPPED_FROM = 0.99
SOFTEST_VOICE_DB = -40
WARN_UNDER_DB = 35  # Of the voice over the noise. Soft beginnings lie up to this far below a word's vowel.
FAIL_UNDER_DB = 20


def probe_response_box(station: Station, stage: Stage, booth_file: Path | None) -> Finding:
    """Have the operator press the left and the right button. If the booth file names none, they are saved there."""
    assert station.box
    name = "Response box"
    facts = station.box.describe()
    device = f"{facts['kind']} at {facts['baud']} baud, timed by {facts['timed_by']}"
    buttons = ask_for_buttons(stage, space_means="skips this")
    if not buttons:
        remedy = "If no button had any effect, check the cable and the box's mode."
        return Finding(name, "warn", f"{device}; no buttons were named", remedy)

    booth = station.booth
    measured = f"{device}; left is button {buttons['left_key']}, and right is button {buttons['right_key']}"
    lines = "; ".join(f'{setting} = "{button}"' for setting, button in buttons.items())
    if booth.left_key:
        if (booth.left_key, booth.right_key) == (buttons["left_key"], buttons["right_key"]):
            return Finding(name, "pass", measured)
        remedy = (
            f"The booth file has {booth.left_key} for left and {booth.right_key} for right. Turn the box round or "
            f"check again. If the buttons that you pressed are right, write this in the booth file: {lines}"
        )
        return Finding(name, "fail", measured, remedy)
    if not booth_file:
        remedy = f'Each run will ask again, unless a booth file has: responses = "{booth.responses}"; {lines}'
        return Finding(name, "pass", measured, remedy)
    try:
        _add_settings(booth_file, buttons)
    except OSError as error:
        return Finding(name, "warn", measured, f"{booth_file} cannot be written: {cause_of(error)}. Add this: {lines}")
    return Finding(name, "pass", f"{measured}; saved in {booth_file}")


def _add_settings(booth_file: Path, settings: Mapping[str, str]) -> None:
    """Add settings to a booth file, and keep its comments."""
    text, _ = decode(read_bytes(booth_file))
    document = tomlkit.parse(text)
    document.update(settings)
    replace_file(booth_file, tomlkit.dumps(document).encode("utf-8"))


def probe_microphone(station: Station, stage: Stage) -> Finding:
    """Record the quiet room and then the operator's voice, and judge the level, the noise and any clipping."""
    with contextlib.ExitStack() as stack:
        try:
            voice = stack.enter_context(station.microphone_open())
        except NumboothError as error:
            if station.booth.microphone:
                return Finding("Microphone", "fail", "it cannot be used", str(error))
            measured = "it is missing or silent, so spoken answers would be refused; nothing else needs it"
            return Finding("Microphone", "pass", measured)
        device = voice.describe()["device"]
        title = "Microphone test"
        quiet = stage.layout.page(title, "Be quiet for a moment.")
        speak = stage.layout.page(title, "Now say “six, three, eight” from the participant’s seat. Enter skips this.")
        screens = [timed("quiet", *quiet, ms=QUIET_MS), prompt("speak", *speak, limit_ms=SPEAK_WITHIN_MS)]
        collected = stage.play(screens, Question(Spoken())).collected
        assert collected
        if collected.response.meaning == VOICE:
            stage.play([timed("speak", *speak, ms=SPEAKING_MS)])
        elif collected.response.finished:
            return Finding("Microphone", "pass", f"{device}; speaking was skipped")
        return judge_recording(voice.take_recording(), device)


def judge_recording(recording: Recording, device: str) -> Finding:
    """Judge a recording that begins with LEAD_S of the quiet room."""
    name = "Microphone"
    noise_db = decibels(float(np.var(recording.samples[: round(LEAD_S * recording.rate_hz)])))
    voice_db = find_onset(recording.samples, recording.rate_hz).loudness_db
    if voice_db is None:
        remedy = "If you did speak, check microphone in the booth file, and the input's volume."
        return Finding(name, "warn", f"{device}; the room is at {noise_db:.0f} dB, and no speech was heard", remedy)

    clipped_count = int(np.sum(np.abs(recording.samples) >= CLIPPED_FROM))
    measured = f"{device}; voice {voice_db:.0f} dB, room {noise_db:.0f} dB, {clipped_count} samples clipped"
    if voice_db - noise_db < WARN_UNDER_DB:
        remedy = "The noise would hide soft beginnings. Bring the microphone nearer to the mouth, or quieten the room."
        return Finding(name, "fail" if voice_db - noise_db < FAIL_UNDER_DB else "warn", measured, remedy)
    if clipped_count:
        return Finding(name, "warn", measured, "The voice is too loud for the input. Turn its volume down.")
    if voice_db < SOFTEST_VOICE_DB:
        return Finding(name, "warn", measured, "A soft answer might go unheard. Turn the input's volume up.")
    return Finding(name, "pass", measured)
