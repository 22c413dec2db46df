"""One trial's sound, and what the booth needs of whatever records it."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from analysis.runs import Array
from experiments.booth.adapters.hardware import Peripheral

LEAD_S = 0.5  # A recording begins this long before answers count.
NEIGHBOURS = 25  # How many blocks on each side help to put a sample on the clock.


@dataclass(frozen=True)
class Recording:
    """The sound of one trial.

    Attributes:
        samples: One channel, from −1 to 1.
        rate_hz: The samples in a second.
        block_starts_s: When each of the equally long blocks that it came in was heard.
        is_broken: Whether some of the sound was lost.
    """

    samples: Array
    rate_hz: int
    block_starts_s: Array
    is_broken: bool = False

    def start_s(self, judged_at_ms: float) -> float:
        """Return when the recording began, as judged by the blocks around one place in it.

        One block's time is unsteady, and their median is not. After a loss, only nearby blocks tell the truth.
        """
        block_s = len(self.samples) / len(self.block_starts_s) / self.rate_hz
        starts_s = self.block_starts_s - block_s * np.arange(len(self.block_starts_s))
        block = min(int(judged_at_ms / 1000 / block_s), len(starts_s) - 1)
        return float(np.median(starts_s[max(0, block - NEIGHBOURS) : block + NEIGHBOURS + 1]))

    def as_wav(self) -> bytes:
        """Return the content of its file."""
        import soundfile  # Only here, so that a run with no sound loads no sound library.

        content = io.BytesIO()
        soundfile.write(content, self.samples.clip(-1, 1), self.rate_hz, subtype="PCM_16", format="WAV")
        return content.getvalue()


class Voice(Peripheral, Protocol):
    """Listens for spoken answers. It begins a recording whenever a `Spoken` response opens."""

    def describe(self) -> Mapping[str, Any]:
        """Return what meta.json says of the microphone."""

    def last_sound_s(self) -> float:
        """Return when the participant was last heard."""

    def end_recording_by(self, time_s: float) -> None:
        """Record nothing that is heard after this time."""

    def take_recording(self) -> Recording:
        """End the recording, and hand it over."""

    def learn_loudness(self, loudness_db: float) -> None:
        """Hear how loud an answer was, so that much softer sounds end no trial."""
