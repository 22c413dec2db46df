"""The careful detector, which finds where speech begins in a whole recording.

1. The room's noise is measured in each frequency band, in the quietest tenth of a second.
2. A moment has sound if some band stands out from that noise, and is not far weaker than the voice at its loudest.
3. Neighbouring moments with sound form a stretch. A very short stretch is a click, and a weak one is a breath.
4. The first other stretch is the answer. It reaches back over a weak stretch just before it, as in "s-top".
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from analysis.runs import Array
from analysis.voice.bands import FRAME_S, band_powers, decibels, power_ratio

STEP_MS = 2  # Between two frames.
NOISE_MS = 100  # The length of the quiet part in which the noise is measured.
SILENT_POWER = 1e-12  # Far below one step of a 16-bit recording.
OVER_NOISE_DB = 5  # A band stands out if it is this far above the noise's own peaks.
SOFTEST_DB = 35  # Below the voice at its loudest. Anything softer is taken for the room.
VOICE_DB = 20  # A stretch that never comes this near to the loudest is not a word by itself.

BRIDGED_MS = 16  # A shorter silence does not end a stretch.
CLICK_MS = 40  # A shorter stretch is a click.
WORD_MS = 70  # A shorter stretch is not a word by itself.
CLOSURE_MS = 70  # The longest silence between a weak beginning and the rest of its word.

# When the detector is unsure.
CLEAR_OVER_NOISE_DB = 20
CLEAR_DB = 25  # An onset is doubtful if it would come much later with this in place of SOFTEST_DB.
MUCH_LATER_MS = 60
NEAR_CLICK_MS = 40
SECOND_UTTERANCE_MS = 350  # After so long a silence, more speech may be the real answer, as in "um ... twelve".


@dataclass(frozen=True)
class Onset:
    """What the detector found.

    Attributes:
        ms: Where the speech begins, from the start of the recording. None if there is no speech.
        doubts: Why a person should look at it, in words. Empty if the detector is sure.
        loudness_db: The level of the voice at its loudest, where 0 is the most that a recording can hold.
    """

    ms: float | None
    doubts: tuple[str, ...] = ()
    loudness_db: float | None = None


NO_SPEECH = Onset(None, ("no speech was found",))


@dataclass(frozen=True)
class _Stretch:
    """A time with sound in it."""

    start_ms: float
    end_ms: float
    loudest: float  # Its highest power.

    @property
    def length_ms(self) -> float:
        return self.end_ms - self.start_ms


def find_onset(samples: Array, rate_hz: float, from_ms: float = 0) -> Onset:
    """Find the first speech that begins at `from_ms` or later. The samples are one channel, from −1 to 1."""
    if len(samples) < rate_hz * (NOISE_MS / 1000 + 2 * FRAME_S):
        return NO_SPEECH
    step = round(rate_hz * STEP_MS / 1000)
    powers = band_powers(samples, rate_hz, step)
    times_ms = 1000 * (np.arange(len(powers)) * step / rate_hz + FRAME_S / 2)

    is_silent = powers.sum(axis=1) < SILENT_POWER
    onset = _onset_over_noise(powers, times_ms, _noise_peaks(powers), from_ms)
    if is_silent.any() and np.sum(~is_silent) >= NOISE_MS // STEP_MS and onset.ms is not None:
        # Zeros that a program has added are not the room. Taken for it, they would make the room's noise speech.
        other = _onset_over_noise(powers, times_ms, _noise_peaks(powers[~is_silent]), from_ms)
        if other.ms is None or abs(other.ms - onset.ms) > MUCH_LATER_MS:
            has_noise_before = other.ms is not None and other.ms - onset.ms >= NOISE_MS
            chosen = other if has_noise_before else onset
            return replace(chosen, doubts=(*chosen.doubts, "part of the recording is pure silence"))
    return onset


def _noise_peaks(powers: Array) -> Array:
    """Return the highest power of each band in that band's quietest part."""
    peaks: Array = sliding_window_view(powers, NOISE_MS // STEP_MS, axis=0).max(axis=2).min(axis=0)
    return peaks


def _onset_over_noise(powers: Array, times_ms: Array, noise_peaks: Array, from_ms: float) -> Onset:
    stands_out = powers > noise_peaks * power_ratio(OVER_NOISE_DB)
    level = np.sum(powers * stands_out, axis=1)
    loudest = _loudest_lasting(level)
    if loudest == 0:
        return NO_SPEECH

    stretches = _stretches(level, times_ms, softest=loudest / power_ratio(SOFTEST_DB))
    words = [stretch for stretch in stretches if _is_word(stretch, loudest)]
    later_words = [word for word in words if word.start_ms >= from_ms]
    if not later_words:
        return Onset(None, ("the speech began too early",)) if words else NO_SPEECH
    first_word = later_words[0]
    onset_ms = _reach_back(first_word, [stretch for stretch in stretches if stretch.start_ms >= from_ms])

    is_clear = (times_ms >= onset_ms) & (level > loudest / power_ratio(CLEAR_DB))
    clear_from_ms = times_ms[is_clear][0]
    earlier = [stretch for stretch in stretches if from_ms < stretch.end_ms <= onset_ms]
    noise = noise_peaks[1:].sum()  # Without the lowest band, since mains hum hides little of a word.
    is_doubted = {
        "the voice is little louder than the noise": loudest < noise * power_ratio(CLEAR_OVER_NOISE_DB),
        "there is no quiet before the speech": onset_ms < NOISE_MS / 2,
        "it begins very softly": clear_from_ms - onset_ms > MUCH_LATER_MS,
        "another sound comes before it": any(_may_be_speech(stretch, onset_ms) for stretch in earlier),
        "more speech follows after a silence": _has_second_utterance(later_words),
    }
    doubts = tuple(doubt for doubt, applies in is_doubted.items() if applies)
    return Onset(round(float(onset_ms), 1), doubts, decibels(loudest))


def _loudest_lasting(level: Array) -> float:
    """Return the highest level that lasts longer than a click does."""
    windows = sliding_window_view(level, CLICK_MS // STEP_MS)
    return float(np.quantile(windows, 0.25, axis=1).max())


def _stretches(level: Array, times_ms: Array, softest: float) -> list[_Stretch]:
    """Group the frames that are louder than `softest` into stretches."""
    frames_with_sound = np.flatnonzero(level > softest)
    after_a_silence = np.flatnonzero(np.diff(times_ms[frames_with_sound]) > BRIDGED_MS) + 1
    stretches = []
    for frames in np.split(frames_with_sound, after_a_silence):
        stretches.append(_Stretch(times_ms[frames[0]], times_ms[frames[-1]], loudest=level[frames].max()))
    return stretches


def _is_word(stretch: _Stretch, loudest: float) -> bool:
    return stretch.length_ms >= WORD_MS and stretch.loudest > loudest / power_ratio(VOICE_DB)


def _reach_back(word: _Stretch, stretches: list[_Stretch]) -> float:
    """Return where a word begins, together with the weak stretches that lead up to it."""
    onset_ms = word.start_ms
    for stretch in reversed(stretches):
        is_just_before = 0 < onset_ms - stretch.end_ms <= CLOSURE_MS
        if is_just_before and stretch.length_ms >= CLICK_MS:
            onset_ms = stretch.start_ms
    return onset_ms


def _may_be_speech(earlier: _Stretch, onset_ms: float) -> bool:
    """Say whether a sound before the onset could be part of the answer. A click well before it could not."""
    return earlier.length_ms >= CLICK_MS or onset_ms - earlier.end_ms < NEAR_CLICK_MS


def _has_second_utterance(words: list[_Stretch]) -> bool:
    silences_ms = [later.start_ms - earlier.end_ms for earlier, later in itertools.pairwise(words)]
    return any(silence_ms > SECOND_UTTERANCE_MS for silence_ms in silences_ms)
