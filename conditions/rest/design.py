"""The blocks of rest, and the tone that ends one with closed eyes."""

from dataclasses import dataclass

import numpy as np

from conditions.speech.sounds import RATE_HZ, Sound, trimmed_and_level

TONE_HZ = 660
TONE_S = 0.6


@dataclass(frozen=True)
class Plan:
    """Holds the run's blocks in order, and the tone that tells the participant to open their eyes."""

    blocks: tuple[str, ...]  # Each is "open" or "closed".
    tone: Sound | None  # None if the run has no tone.

    @property
    def trials_planned(self) -> int:
        """Count the rows: one for each block."""
        return len(self.blocks)


def make_tone() -> Sound:
    """Make a tone that swells and fades, so that it does not startle."""
    times_s = np.arange(round(TONE_S * RATE_HZ)) / RATE_HZ
    samples = np.sin(2 * np.pi * TONE_HZ * times_s) * np.hanning(len(times_s))
    return Sound("TONE", trimmed_and_level(samples.astype(np.float32)))
