"""Loading a sound so that it begins at once and is as loud as the others."""

import hashlib
import io
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from conditions.errors import NumboothError
from conditions.tables.decoding import read_bytes

RATE_HZ = 48_000
LEVEL_RMS = 0.08  # Of full scale. It leaves room for the peaks of speech.
SILENCE = 0.02  # Of the sound's own peak.
MAX_FILE_MB = 10
Samples = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Sound:
    name: str  # For events.csv.
    samples: Samples = field(repr=False)  # One channel, at RATE_HZ.
    sha256: str = ""  # Of its file.

    @property
    def ms(self) -> float:
        return 1000 * len(self.samples) / RATE_HZ


def trimmed_and_level(samples: Samples) -> Samples:
    loud = np.flatnonzero(np.abs(samples) >= SILENCE * np.abs(samples).max())
    samples = samples[loud[0] : loud[-1] + 1]
    gain = min(LEVEL_RMS / np.sqrt(np.mean(samples**2)), 1 / np.abs(samples).max())
    return np.asarray(gain * samples, dtype=np.float32)


def load_sound(path: Path) -> Sound:
    """From a WAV, FLAC, Ogg or MP3 file at any rate. Its channels are mixed."""
    import soundfile

    data = read_bytes(path, MAX_FILE_MB)
    try:
        channels, rate_hz = soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True)
    except RuntimeError:
        raise NumboothError(f"{path} is not a sound that can be read. Save it again as a WAV file.") from None
    samples = channels.mean(axis=1)
    if not (np.isfinite(samples).all() and samples.any()):
        raise NumboothError(f"{path} is silent. Record it again.")
    if rate_hz != RATE_HZ:
        from scipy.signal import resample_poly

        common = math.gcd(RATE_HZ, rate_hz)
        samples = resample_poly(samples, RATE_HZ // common, rate_hz // common)
    return Sound(path.stem.upper(), trimmed_and_level(samples), hashlib.sha256(data).hexdigest())


def load_speech(items: Iterable[str], language: str, study_folder: Path | None, longest_ms: float) -> dict[str, Sound]:
    """By item. A study folder that has speech in this language must have all of it, so that voices are never mixed."""
    own = (study_folder or Path()) / "conditions" / "speech" / language
    folder = own if study_folder and own.is_dir() else Path(__file__).parent / language
    files = {path.stem.casefold(): path for path in folder.glob("*") if path.suffix.lower() == ".wav"}
    sounds = {}
    for item in items:
        if item.casefold() not in files:
            raise NumboothError(f"There is no spoken {item} in '{language}'. Put a WAV file of each item in {own}.")
        sounds[item] = load_sound(files[item.casefold()])
        if sounds[item].ms > longest_ms:
            raise NumboothError(
                f"{files[item.casefold()]} lasts {sounds[item].ms:.0f} ms, and the next item comes after "
                f"{longest_ms:g}. Shorten it, or slow the task."
            )
    return sounds
