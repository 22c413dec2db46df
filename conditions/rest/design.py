"""The blocks of rest, and the tone that ends one with closed eyes."""

from dataclasses import dataclass

from conditions.speech.sounds import Sound

TONE_HZ = 660
TONE_MS = 600


@dataclass(frozen=True)
class Plan:
    """Holds the run's blocks in order, and the tone that tells the participant to open their eyes."""

    blocks: tuple[str, ...]  # Each is "open" or "closed".
    tone: Sound | None  # None if the run has no tone.

    @property
    def trials_planned(self) -> int:
        """Count the rows: one for each block."""
        return len(self.blocks)
