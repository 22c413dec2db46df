"""The speaker and the microphone on stand-ins for sounddevice, which behave as PortAudio's source says."""

import math
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

from analysis.records.run_format.events import Event
from conditions.speech.sounds import make_tone
from experiments.booth.adapters.microphone import CardMicrophone
from experiments.booth.adapters.speaker import CardSpeaker
from experiments.booth.voice.recording import Recording
from experiments.operator_screens.input_probes import judge_recording
from tests.voices import NOISE_RMS, RATE_HZ, room, vowel

NOW_S = 100.0
FINE = SimpleNamespace(output_underflow=False, input_overflow=False)


def stand_in(monkeypatch, api):
    """Returns the list that gets each stream's callback."""
    callbacks = []

    def stream(callback, **options):
        callbacks.append(callback)
        return SimpleNamespace(latency=0.07, start=lambda: None)

    def query_hostapis(index=None):
        return [] if index is None else {"name": api}

    device = {"name": "Card", "hostapi": 0, "max_output_channels": 2, "default_samplerate": 48_000.0}
    module = SimpleNamespace(
        OutputStream=stream, InputStream=stream, query_hostapis=query_hostapis, query_devices=lambda *_: device
    )
    monkeypatch.setitem(sys.modules, "sounddevice", module)
    monkeypatch.setattr(time, "perf_counter", lambda: NOW_S)
    return callbacks


@pytest.mark.parametrize(
    ("api", "onset_s", "event_name", "uncertainty_ms"),
    [("Windows WASAPI", NOW_S, "sound_broken", 10), ("MME", NOW_S + 0.07, "sound", None)],
)
def test_a_lead_of_zero_is_a_dry_buffer_unless_the_driver_never_gives_times(
    monkeypatch, api, onset_s, event_name, uncertainty_ms
):
    callbacks = stand_in(monkeypatch, api)
    speaker, event = CardSpeaker(None), Event(event="sound", onset_s=math.nan)
    speaker.play(make_tone(440, 300), NOW_S - 0.01, event)
    for _ in range(2):
        callbacks[0](np.zeros((480, 2), np.float32), 480, SimpleNamespace(outputBufferDacTime=5, currentTime=5), FINE)
    assert (event.onset_s, event.event) == (pytest.approx(onset_s), event_name)
    assert speaker.describe().get("uncertainty_ms") == uncertainty_ms


@pytest.mark.parametrize(("adc_s", "start_s"), [(4.97, NOW_S - 0.03), (0, NOW_S - 0.01), (5.01, NOW_S - 0.01)])
def test_a_block_is_dated_by_the_driver_or_else_by_its_own_length(monkeypatch, adc_s, start_s):
    callbacks = stand_in(monkeypatch, "ALSA")
    microphone = CardMicrophone(None)
    callbacks[0](np.zeros((480, 1), np.float32), 480, SimpleNamespace(inputBufferAdcTime=adc_s, currentTime=5), FINE)
    assert [block.start_s for block in microphone.take_blocks()] == [pytest.approx(start_s)]


def test_sound_after_a_loss_is_dated_by_its_own_blocks():
    starts_s = 7 + 0.01 * np.arange(200) + np.where(np.arange(200) >= 80, 0.05, 0)
    starts_s[::7] += 0.004  # Callbacks that came late.
    recording = Recording(np.zeros(200 * 480), RATE_HZ, starts_s)
    assert (recording.start_s(judged_at_ms=0), recording.start_s(judged_at_ms=1500)) == pytest.approx((7, 7.05))


@pytest.mark.parametrize(
    ("gain", "noise_rms", "verdict", "remedy"),
    [
        (1, NOISE_RMS / 2, "pass", ""),
        (1, NOISE_RMS * 3, "warn", "nearer to the mouth"),
        (1, NOISE_RMS * 15, "fail", "nearer to the mouth"),
        (10, NOISE_RMS, "warn", "too loud"),
        (0.03, NOISE_RMS / 100, "warn", "volume up"),
        (0, NOISE_RMS, "warn", "If you did speak"),
    ],
)
def test_the_check_judges_level_noise_and_clipping(gain, noise_rms, verdict, remedy):
    samples = room(np.random.default_rng(1), 2, (900, gain * vowel()), noise_rms=noise_rms).clip(-1, 1)
    finding = judge_recording(Recording(samples, RATE_HZ, np.zeros(1)), "Card")
    assert (finding.verdict, remedy in finding.remedy) == (verdict, True)
