"""What follows a spoken answer: the experimenter's note, the rest of the recording, and the careful onset."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from analysis.voice.onsets import find_onset
from conditions.errors import TaskMistake
from experiments.booth.equipment.listener import Collected, Question
from experiments.booth.equipment.station import Station
from experiments.booth.model_input import WHAT_WAS_SAID
from experiments.booth.playing.answers import Answer, NoAnswer, SpokenDetails, as_ms, is_right
from experiments.booth.playing.stage import Stage
from experiments.booth.responses.spoken import LONGEST_LIMIT_MS, VOICE, Spoken, Transcript, voice_press
from experiments.booth.screens import Element, Screen, Text, prompt
from experiments.booth.timing.frame_loop import Interrupted, Stopped
from experiments.booth.voice.recording import Voice

# The answer is over after this much silence. With no experimenter to wait for it, a pause after "um" needs more room.
QUIET_S = 1.0
QUIET_UNATTENDED_S = 2.0
EARLIEST_PLAUSIBLE_MS = 300  # Earlier speech may be a late answer to the trial before.
MOST_AFTER_PROMPT_S = 6.0  # A recording goes on no longer, so that it holds no chat.
LOOK_EVERY_S = 0.05
DETECTORS_DISAGREE_MS = 100


def check_spoken_question(station: Station, screens: Sequence[Screen], expected: object) -> None:
    """Refuse a question whose spoken answer could not be recorded, or could not be judged in a review."""
    if not station.voice:
        raise TaskMistake("A spoken answer needs a microphone, so give the Task `uses_microphone`.")
    if any(screen.ms is None or screen.ms > LONGEST_LIMIT_MS for screen in screens):
        raise TaskMistake(f"The prompt for a spoken answer needs a limit_ms of at most {LONGEST_LIMIT_MS}.")
    if callable(expected) or isinstance(expected, NoAnswer):
        raise TaskMistake("For a spoken answer, `expected` is the right value itself, or None.")


def finish_spoken_answer(
    stage: Stage, station: Station, live: Answer[Any], *, expected: object, backdrop: Sequence[Element]
) -> Answer[Any]:
    """Turn what the live detector found into the whole answer. Call it as soon as the prompt is over."""
    voice = station.voice
    collected = station.listener.collected
    assert voice and collected and isinstance(collected.response, Spoken)
    end_by_s = station.display.now() + MOST_AFTER_PROMPT_S
    voice.end_recording_by(end_by_s)

    transcript = None
    # The participant has answered, so the trial is saved even if the run ends here. The next screen then ends it.
    with contextlib.suppress(Stopped, Interrupted):
        if collected.response.typing:
            transcript = _ask_experimenter(stage, collected.response, backdrop)
        quiet_s = QUIET_S if transcript else QUIET_UNATTENDED_S
        while station.display.now() < min(voice.last_sound_s() + quiet_s, end_by_s):
            stage.loop.idle_until(station.display.now() + LOOK_EVERY_S, backdrop)

    answer = _with_careful_time(live, collected, voice, expected)
    return _with_transcript(answer, transcript, expected) if transcript else answer


def _ask_experimenter(stage: Stage, spoken: Spoken[Any], backdrop: Sequence[Element]) -> Transcript:
    assert spoken.typing
    text = stage.layout.text
    spoilt_mark = Text(text("transcript_spoilt"), y=-0.27, size=0.02, colour="caution")
    how = Text(text("transcript_how"), y=-0.39, size=0.016, colour="muted", box=(1.15, 0.14))
    too_late = [] if spoken.finished else [Text(text("transcript_late"), y=-0.315, size=0.016, colour="caution")]
    question = Question(Transcript(spoken.typing, spoilt_mark), WHAT_WAS_SAID, event="experimenter")
    collected = stage.play([prompt("transcript", how, *too_late)], question, backdrop).collected
    assert collected and isinstance(collected.response, Transcript)
    return collected.response


def _with_careful_time(live: Answer[Any], collected: Collected, voice: Voice, expected: object) -> Answer[Any]:
    """Return an answer that has its recording and its time, and as yet no value."""
    recording = voice.take_recording()
    counts_from_ms = 1000 * (live.onset_s - recording.start_s(judged_at_ms=0))
    onset = find_onset(recording.samples, recording.rate_hz, from_ms=counts_from_ms)
    start_s = recording.start_s(judged_at_ms=onset.ms or 0)
    live_rt_ms = live.rt_ms if collected.response.meaning == VOICE else None

    press = None
    rt_ms = None
    if onset.ms is not None:
        speech_s = max(live.onset_s, start_s + onset.ms / 1000)
        is_too_late = not collected.response.finished and speech_s >= collected.close_s
        if not is_too_late:
            press = live.first._replace(time_s=speech_s) if live.first and live_rt_ms else voice_press(speech_s)
            rt_ms = as_ms(speech_s - live.onset_s)
    do_detectors_agree = (
        rt_ms is not None and live_rt_ms is not None and abs(rt_ms - live_rt_ms) <= DETECTORS_DISAGREE_MS
    )
    if do_detectors_agree and onset.loudness_db is not None:
        voice.learn_loudness(onset.loudness_db)

    is_early = rt_ms is not None and rt_ms < EARLIEST_PLAUSIBLE_MS

    details = SpokenDetails(
        wav=recording.as_wav(),
        recording_lead_ms=as_ms(live.onset_s - start_s),
        live_rt_ms=live_rt_ms,
        voice_rt_ms=rt_ms,
        onset_doubtful=bool(onset.doubts) or recording.is_broken or is_early or not do_detectors_agree,
        expected_answer=None if expected is None else str(expected),
    )
    return replace(live, value=None, correct=None, rt_ms=rt_ms, submit_ms=None, first=press, last=press, spoken=details)


def _with_transcript(answer: Answer[Any], transcript: Transcript, expected: object) -> Answer[Any]:
    """Add what the experimenter typed. The time of a spoilt trial, or of one with no answer, is taken out."""
    assert answer.spoken
    is_entered = transcript.value is not None or transcript.is_no_answer
    details = replace(answer.spoken, spoilt=transcript.is_spoilt, unscored=not is_entered)
    answer = replace(answer, value=transcript.value, spoken=details)
    if is_entered and expected is not None:
        answer = replace(answer, correct=is_right(transcript.value, expected))
    if transcript.is_spoilt or transcript.is_no_answer:
        answer = replace(answer, rt_ms=None)
    return answer
