"""A model participant's voice: a buzz over faint noise, so that a simulated run can be reviewed like a real one."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from experiments.booth.model_input import ModelInput
from experiments.booth.responses.protocol import Press, Response
from experiments.booth.responses.spoken import Spoken
from experiments.booth.voice.recording import LEAD_S, Recording

RATE_HZ = 8000
WORD_S = 0.35
PITCH_HZ = 150
BUZZ_HEIGHT = 0.2
NOISE_SD = 0.0005


class ModelVoice:
    """A `Voice` that makes up each recording. The model participant itself reports the moment at which it speaks."""

    lag_s = 0.0
    failure: str | None = None

    def __init__(self, model: ModelInput, now: Callable[[], float]) -> None:
        self._model = model
        self._now = now
        self._start_s = 0.0
        self._end_s = 0.0
        self._word_from_s = math.inf

    def describe(self) -> Mapping[str, Any]:
        return {"virtual": True, "rate_hz": RATE_HZ}

    def cue(self, onset_s: float, response: Response[Any], about: object) -> None:
        if isinstance(response, Spoken):
            self._start_s = onset_s - LEAD_S
            self._end_s = math.inf
            self._word_from_s = self._model.next_press_s()  # The model was cued first.

    def last_sound_s(self) -> float:
        has_spoken = self._word_from_s <= self._now()
        return self._word_from_s + WORD_S if has_spoken else -math.inf

    def end_recording_by(self, time_s: float) -> None:
        self._end_s = time_s

    def take_recording(self) -> Recording:
        times_s = np.arange(self._start_s, min(self._end_s, self._now()), 1 / RATE_HZ)
        samples = np.random.default_rng(0).normal(0, NOISE_SD, len(times_s))
        is_in_word = (times_s >= self._word_from_s) & (times_s < self._word_from_s + WORD_S)
        sawtooth = 2 * ((times_s[is_in_word] - self._word_from_s) * PITCH_HZ % 1) - 1
        samples[is_in_word] += BUZZ_HEIGHT * sawtooth
        return Recording(samples, RATE_HZ, block_starts_s=times_s[:1])

    def poll(self) -> Sequence[Press]:
        return ()

    def learn_loudness(self, loudness_db: float) -> None:
        """Do nothing, since a model never breathes."""

    def connect(self) -> None:
        """Do nothing, since there is no microphone."""

    def close(self) -> None:
        """Do nothing, since nothing is open."""
