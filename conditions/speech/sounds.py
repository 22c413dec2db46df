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
LEVEL_RMS = 0.08  # As a share of full scale. It leaves room for the peaks of speech.
SILENCE_SHARE = 0.02  # Samples below this share of a sound's own peak are trimmed from its ends.
MAX_FILE_MB = 10
Samples = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Sound:
    """A sound that is ready to play.

    Attributes:
        name: What events.csv calls it.
        samples: One channel at RATE_HZ, from −1 to 1.
        sha256: The checksum of the file that it came from.
    """

    name: str
    samples: Samples = field(repr=False)
    sha256: str = ""

    @property
    def ms(self) -> float:
        """How long the sound lasts."""
        return 1000 * len(self.samples) / RATE_HZ


def trimmed_and_level(samples: Samples) -> Samples:
    """Cut the silence from both ends of a sound, and scale it to LEVEL_RMS, or as near as it gets without clipping."""
    peak = np.abs(samples).max()
    audible = np.flatnonzero(np.abs(samples) >= SILENCE_SHARE * peak)
    trimmed = samples[audible[0] : audible[-1] + 1]
    rms = np.sqrt(np.mean(trimmed**2))
    gain = min(LEVEL_RMS / rms, 1 / peak)
    return np.asarray(gain * trimmed, dtype=np.float32)


def make_tone(pitch_hz: float, ms: float) -> Sound:
    """Make a tone that swells and fades, so that it does not startle. Use it as you would a loaded sound.

    Args:
        pitch_hz: Its frequency, in hertz.
        ms: Its length in milliseconds, before its inaudible ends are cut off.

    Example:
        timed("cue", ms=300, sound=make_tone(660, ms=200))
    """
    times_s = np.arange(round(ms / 1000 * RATE_HZ)) / RATE_HZ
    samples = np.sin(2 * np.pi * pitch_hz * times_s) * np.hanning(len(times_s))
    return Sound("TONE", trimmed_and_level(samples.astype(np.float32)))


def load_sound(path: Path) -> Sound:
    """Load a sound file, to give to `timed(..., sound=)`.

    Its channels are mixed into one, the silence at its ends is cut off, and it is made as loud as every other sound.
    Load it in the plan, and have the `Task`'s `sounds(plan)` return it.

    Args:
        path: A WAV, FLAC, Ogg or MP3 file of up to 10 MB, at any sampling rate.

    Returns:
        The sound. Its `ms` is its length in milliseconds, and events.csv calls it by the file's name in capitals.

    Example:
        beep = load_sound(Path(__file__).parent / "beep.wav")
        booth.show(timed("fixation", FIXATION, ms=500), timed("cue", ms=300, sound=beep))
    """
    import soundfile  # Here, so that runs without sound do not need to load it.

    data = read_bytes(path, MAX_FILE_MB)
    try:
        channels, rate_hz = soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True)
    except RuntimeError:
        raise NumboothError(f"{path} is not a sound that can be read. Save it again as a WAV file.") from None
    samples = channels.mean(axis=1)
    if not (np.isfinite(samples).all() and samples.any()):
        raise NumboothError(f"{path} is silent. Record it again.")
    if rate_hz != RATE_HZ:
        from scipy.signal import resample_poly  # Here, because SciPy is slow to import.

        common_factor = math.gcd(RATE_HZ, rate_hz)
        samples = resample_poly(samples, RATE_HZ // common_factor, rate_hz // common_factor)
    return Sound(path.stem.upper(), trimmed_and_level(samples), hashlib.sha256(data).hexdigest())


def load_speech(items: Iterable[str], language: str, study_folder: Path | None, longest_ms: float) -> dict[str, Sound]:
    """Load the recordings of some spoken digits or letters.

    They come from the study folder's conditions/speech/LANGUAGE if there is such a folder, and otherwise from Numbooth.
    That folder must then have every item, so that voices are never mixed.

    Args:
        items: What is said. Each is the name of a WAV file, in any letter case and without ".wav".
        language: The language's code, usually `run.text.language`.
        study_folder: Usually `run.study_folder`. With None, only Numbooth's recordings are used.
        longest_ms: The time from one item to the next, in milliseconds. A recording that lasts longer is refused.

    Returns:
        Each item's sound, by the item.

    Example:
        speech = load_speech(["1", "2", "3"], run.text.language, run.study_folder, longest_ms=1000)
        digit_screen = timed("digit", ms=1000, sound=speech["2"])
    """
    study_speech_folder = (study_folder or Path()) / "conditions" / "speech" / language
    folder = Path(__file__).parent / language
    if study_folder and study_speech_folder.is_dir():
        folder = study_speech_folder
    recordings = {path.stem.casefold(): path for path in folder.glob("*") if path.suffix.lower() == ".wav"}

    sounds = {}
    for item in items:
        path = recordings.get(item.casefold())
        if path is None:
            raise NumboothError(
                f"There is no spoken {item} in '{language}'. Put a WAV file of each item in {study_speech_folder}."
            )
        sound = load_sound(path)
        if sound.ms > longest_ms:
            raise NumboothError(
                f"{path} lasts {sound.ms:.0f} ms, and the next item comes after {longest_ms:g}. "
                "Shorten it, or slow the task."
            )
        sounds[item] = sound
    return sounds
