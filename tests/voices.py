"""Speech with a known onset, laid over a room's noise. It shares no code with Numbooth."""

import csv

import numpy as np
import soundfile
from scipy import signal

RATE_HZ = 48_000
LOUDEST_RMS = 0.15  # Of a word's loudest 5 ms.
NOISE_RMS = LOUDEST_RMS / 100  # 40 dB down.


def at_usual_level(samples, rate_hz):
    samples = signal.resample_poly(samples, RATE_HZ, rate_hz)
    block = RATE_HZ // 200
    loudest = np.sqrt((samples[: len(samples) // block * block].reshape(-1, block) ** 2).mean(axis=1)).max()
    return samples * LOUDEST_RMS / loudest


def spoken_digits(folder):
    """Each recording's name, samples and listed onset in ms."""
    with (folder / "onsets.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [
        (row["file"], at_usual_level(*soundfile.read(folder / row["file"])), float(row["onset_ms"])) for row in rows
    ]


def vowel(ms=300, pitch_hz=130):
    times_s = np.arange(RATE_HZ * ms // 1000) / RATE_HZ
    buzz = sum(np.sin(2 * np.pi * pitch_hz * harmonic * times_s) / harmonic for harmonic in range(1, 20))
    return at_usual_level(buzz * signal.windows.tukey(len(buzz), 0.1), RATE_HZ)


def hiss(rng, ms, down_db):
    """As an "s" or a "th" is, this far below the vowel."""
    band = signal.butter(4, (3500, 9000), "bandpass", fs=RATE_HZ, output="sos")
    samples = signal.sosfilt(band, rng.normal(size=RATE_HZ * ms // 1000))
    return samples / samples.std() * LOUDEST_RMS * 10 ** (-down_db / 20)


def click(rng):
    """As the lips make: nearly as loud as the voice, and over within 10 ms."""
    length = RATE_HZ // 100
    return LOUDEST_RMS * rng.normal(size=length) * np.exp(-np.arange(length) / (length / 4))


def hum(length, mains_hz=50):
    """With two overtones, 20 dB below the voice."""
    times_s = np.arange(length) / RATE_HZ
    waves = sum(np.sin(2 * np.pi * mains_hz * harmonic * times_s) / harmonic for harmonic in (1, 2, 3))
    return waves / waves.std() * LOUDEST_RMS / 10


def room(rng, seconds, *sounds, noise_rms=NOISE_RMS, with_hum=False):
    """Each sound is a time in ms and its samples."""
    samples = rng.normal(0, noise_rms, round(seconds * RATE_HZ))
    if with_hum:
        samples += hum(len(samples))
    for at_ms, sound in sounds:
        start = round(at_ms * RATE_HZ / 1000)
        samples[start : start + len(sound)] += sound
    return samples
