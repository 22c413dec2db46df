"""A sound's power in a few frequency bands, moment by moment. Both voice detectors start from this."""

import functools

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from analysis.runs import Array

FRAME_S = 0.01  # Each frame is tapered, so that only its middle 5 ms or so count.
# A hiss such as "s" stands out from a room's noise in the high bands, and a hum such as "n" in the low ones. Mains hum
# stays in the lowest.
BAND_EDGES_HZ = (100, 400, 1000, 2000, 4000, 10_000)
NO_POWER = 1e-14  # Stands for silence, whose logarithm cannot be taken.


def frame_length(rate_hz: float) -> int:
    """Return the number of samples in a frame."""
    return round(FRAME_S * rate_hz)


def band_powers(samples: Array, rate_hz: float, step: int) -> Array:
    """Return the mean square in each band, with a row for each frame. The frames begin `step` samples apart."""
    frames = sliding_window_view(samples, frame_length(rate_hz))[::step]
    taper, band_weights = _taper_and_weights(rate_hz)
    centred = frames - frames.mean(axis=1, keepdims=True)  # A cheap sound card adds a constant to every sample.
    spectra = np.abs(np.fft.rfft(centred * taper)) ** 2
    # einsum stays on this thread, where `@` would wake a pool of threads beside the frame loop.
    powers: Array = np.einsum("fk,kb->fb", spectra, band_weights)
    return powers


@functools.cache
def _taper_and_weights(rate_hz: float) -> tuple[Array, Array]:
    """Return a frame's taper, and a table with the weight of each frequency in each band."""
    length = frame_length(rate_hz)
    taper = np.hanning(length)
    frequencies_hz = np.fft.rfftfreq(length, 1 / rate_hz).round()[:, None]
    is_in_band = (frequencies_hz >= BAND_EDGES_HZ[:-1]) & (frequencies_hz < BAND_EDGES_HZ[1:])
    to_mean_square = 2 / (length * np.sum(taper**2))
    return taper, is_in_band * to_mean_square


def decibels(power: float) -> float:
    """Turn a mean square into decibels, where 0 is the most that a recording can hold."""
    return float(10 * np.log10(max(power, NO_POWER)))


def power_ratio(difference_db: float) -> float:
    """Turn a difference in decibels into a ratio of powers."""
    return float(10 ** (difference_db / 10))
