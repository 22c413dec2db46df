"""The quick detector, which ends a trial while the participant is still speaking. Its time is not the one scored."""

import math
import statistics
from collections import deque

import numpy as np

from analysis.runs import Array
from analysis.voice.bands import band_powers, power_ratio

OVER_NOISE_DB = 10  # Above the noise's own peaks.
NOISE_BLOCKS = 10  # The noise is that of the quietest such group of blocks, among the latest NOISE_GROUPS.
NOISE_GROUPS = 10  # So a fan that starts up is taken for noise within a second.
SPEECH_BLOCKS = 6  # A click of the lips is shorter.
BRIDGED_BLOCKS = 1
SOFTEST_VOICE_DB = -60  # Until the participant's own loudness is known.
UNDER_USUAL_DB = 25  # A sound that stays this far below the participant's usual answer is a breath.
ANSWERS_FOR_USUAL = 3


class LiveDetector:
    """Follows the sound block by block.

    Attributes:
        speech_from_s: When the speech that is going on began. None while there is none.
        last_speech_s: When speech was last heard.
    """

    def __init__(self) -> None:
        self.speech_from_s: float | None = None
        self.last_speech_s = -math.inf
        self._group: list[Array] = []  # The band powers of the latest blocks.
        self._peaks_of_groups: deque[Array] = deque(maxlen=NOISE_GROUPS)
        self._threshold: Array | float = math.inf
        self._answers_db: list[float] = []
        self._softest_voice = power_ratio(SOFTEST_VOICE_DB)
        # Of the sound that is going on, which may turn out to be no speech.
        self._sound_from_s = 0.0
        self._sound_blocks = 0
        self._loudest = 0.0
        self._silent_blocks = 0

    def learn_loudness(self, loudness_db: float) -> None:
        """Note how loud one more answer was."""
        self._answers_db.append(loudness_db)
        if len(self._answers_db) >= ANSWERS_FOR_USUAL:
            self._softest_voice = power_ratio(statistics.median(self._answers_db) - UNDER_USUAL_DB)

    def hear(self, samples: Array, rate_hz: int, start_s: float) -> None:
        """Take the next block, which is one frame long."""
        (powers,) = band_powers(samples, rate_hz, step=len(samples))
        level = float(powers[powers > self._threshold].sum())
        self._follow_noise(powers)
        if level == 0:
            self._silent_blocks += 1
            if self._silent_blocks > BRIDGED_BLOCKS:
                self._sound_blocks = 0
                self._loudest = 0
                self.speech_from_s = None
            return

        if self._sound_blocks == 0:
            self._sound_from_s = start_s
        self._silent_blocks = 0
        self._sound_blocks += 1
        self._loudest = max(self._loudest, level)
        if self._sound_blocks >= SPEECH_BLOCKS and self._loudest > self._softest_voice:
            self.speech_from_s = self._sound_from_s
            self.last_speech_s = start_s

    def _follow_noise(self, powers: Array) -> None:
        self._group.append(powers)
        if len(self._group) == NOISE_BLOCKS:
            self._peaks_of_groups.append(np.max(self._group, axis=0))
            self._group = []
            self._threshold = np.min(self._peaks_of_groups, axis=0) * power_ratio(OVER_NOISE_DB)
