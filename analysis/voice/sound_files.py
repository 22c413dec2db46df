"""Reading a recording of a spoken answer."""

from pathlib import Path

import numpy as np
import soundfile

from analysis.runs import Array
from conditions.errors import NumboothError, cause_of

LONGEST_S = 60
LOWEST_RATE_HZ = 4000


def read_sound(path: Path) -> tuple[Array, int]:
    """Return a file's samples and their rate in Hz. Of several channels, the loudest is taken."""
    try:
        with path.open("rb") as file, soundfile.SoundFile(file) as sound:
            if sound.frames > LONGEST_S * sound.samplerate:
                raise NumboothError(f"{path} is longer than {LONGEST_S} s. Cut it into one file for each answer.")
            if sound.samplerate < LOWEST_RATE_HZ:
                raise NumboothError(f"{path} has {sound.samplerate} samples a second, which is too few for speech.")
            channels = sound.read(sound.frames, dtype="float32", always_2d=True)
            rate_hz = sound.samplerate
    except OSError as error:
        raise NumboothError(f"{path} cannot be read: {cause_of(error)}.") from None
    except soundfile.SoundFileError:
        raise NumboothError(f"{path} is not a sound file, or is damaged. Save it as a WAV file.") from None
    if not np.isfinite(channels).all():
        raise NumboothError(f"{path} is damaged: some of its samples are not numbers.")
    loudest = np.square(channels).sum(axis=0).argmax()
    return channels[:, loudest], rate_hz
