"""The two detectors on sounds whose onsets are known, and `numbooth onsets`."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from scipy import signal

from analysis.voice.onsets import find_onset
from experiments.booth.voice.live_detector import LiveDetector
from tests.helpers import read_csv, tries
from tests.voices import NOISE_RMS, RATE_HZ, click, hiss, room, spoken_digits, vowel


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.parametrize("seed", range(tries(12, 200)))
def test_a_soft_beginning_is_found_after_a_click_at_any_rate_gain_and_offset(seed):
    rng = np.random.default_rng(seed)
    onset_ms, hiss_ms = rng.uniform(500, 1200), int(rng.integers(60, 160))
    sounds = [(onset_ms, hiss(rng, hiss_ms, rng.uniform(15, 28))), (onset_ms + hiss_ms - 10, vowel())]
    samples = room(rng, 2.2, *sounds, (onset_ms - rng.uniform(60, 300), click(rng)), with_hum=seed % 2)
    rate_hz = int(rng.choice([16_000, 22_050, 44_100, 48_000, 96_000]))
    samples = signal.resample_poly(samples, rate_hz, RATE_HZ) * rng.uniform(0.02, 1) + rng.uniform(-0.1, 0.1)
    assert find_onset(samples, rate_hz).ms == pytest.approx(onset_ms, abs=8)


@pytest.mark.parametrize("noise_rms", [0, NOISE_RMS, 30 * NOISE_RMS])
def test_noise_hum_and_clicks_alone_are_no_speech(rng, noise_rms):
    samples = room(rng, 5, (800, click(rng)), (2000, click(rng)), noise_rms=noise_rms, with_hum=True)
    assert find_onset(samples, RATE_HZ).ms is None


def test_it_is_sure_of_a_plain_word_and_says_why_it_is_unsure_of_others(rng):
    def doubts(*sounds, **options):
        return " ".join(find_onset(room(rng, 3, *sounds, **options), RATE_HZ).doubts)

    assert doubts((600, vowel()), (400, click(rng)), with_hum=True) == ""
    assert doubts((600, vowel()), (1600, vowel())) == "more speech follows after a silence"
    assert doubts((600, vowel()), noise_rms=15 * NOISE_RMS) == "the voice is little louder than the noise"
    assert doubts((0, vowel())) == "there is no quiet before the speech"
    assert doubts((500, hiss(rng, 150, 31)), (640, vowel())) == "it begins very softly"
    assert doubts((300, hiss(rng, 200, 28)), (900, vowel())) == "another sound comes before it"


def test_speech_from_before_the_stimulus_is_not_its_answer(rng):
    assert find_onset(room(rng, 2, (400, vowel())), RATE_HZ, from_ms=500).ms is None
    onset = find_onset(room(rng, 2, (400, vowel()), (1000, vowel())), RATE_HZ, from_ms=500)
    assert (onset.ms, bool(onset.doubts)) == (pytest.approx(1000, abs=8), True)


def test_real_speakers_digits_are_found_within_20_ms(real_data, rng):
    errors_ms = []
    for _, word, listed_ms in spoken_digits(real_data / "spoken-digits"):
        errors_ms.append(find_onset(room(rng, 2, (500, word)), RATE_HZ).ms - 500 - listed_ms)
    assert np.mean(np.abs(errors_ms) <= 20) >= 0.95


def live_onsets_ms(samples, detector):
    found = set()
    for start in range(0, len(samples), 480):
        detector.hear(samples[start : start + 480], RATE_HZ, 1000 * start / RATE_HZ)
        found.add(detector.speech_from_s)
    return sorted(found - {None})


def test_the_live_detector_ignores_clicks_and_hum_and_once_it_knows_the_voice_breaths(rng):
    samples = room(rng, 3, (600, click(rng)), (1000, hiss(rng, 300, 28)), (2000, vowel()), noise_rms=NOISE_RMS / 10)
    detector = LiveDetector()
    for _ in range(3):
        detector.learn_loudness(20 * np.log10(0.15))
    assert live_onsets_ms(samples, detector) == [pytest.approx(2000, abs=10)]
    humming = room(rng, 3, (600, click(rng)), (2000, vowel()), with_hum=True)
    assert live_onsets_ms(humming, LiveDetector()) == [pytest.approx(2000, abs=10)]


def test_onsets_reads_files_as_other_programs_save_them_and_names_those_that_it_cannot(cli, rng):
    samples = room(rng, 1.5, (700, vowel()))
    Path("more").mkdir()
    soundfile.write("=1.wav", samples, RATE_HZ, "PCM_24")
    soundfile.write("more/stéréo.WAV", np.column_stack([0 * samples, samples]), RATE_HZ, "FLOAT")
    soundfile.write("quiet.wav", room(rng, 1), RATE_HZ)
    soundfile.write("empty.wav", np.zeros(0), RATE_HZ)
    soundfile.write("long.wav", np.zeros(61 * 8000), 8000)
    Path("text.wav").write_text("no sound", encoding="utf-8")
    status, said = cli(
        "onsets", "=1.wav", "more", "quiet.wav", "empty.wav", "long.wav", "text.wav", "gone.wav", "--out", "o.csv"
    )
    rows = read_csv("o.csv")
    assert [(row["file"], row["doubtful"]) for row in rows[:3]] == [
        ("'=1.wav", "0"),
        ("stéréo.WAV", "0"),
        ("quiet.wav", "1"),
    ]
    assert [float(row["onset_ms"]) for row in rows[:2]] == pytest.approx([700, 700], abs=8)
    assert [row["onset_ms"] for row in rows[2:]] == [""] * 5
    assert status == 1
    assert all(
        words in said for words in ("long.wav is longer than 60 s", "text.wav is not a sound", "gone.wav cannot")
    )


def test_onsets_replaces_its_own_table_and_no_other_file(cli, rng):
    soundfile.write("a.wav", room(rng, 1.5, (700, vowel())), RATE_HZ)
    Path("mine.csv").write_text("file,marked_ms\n", encoding="utf-8")
    assert [cli("onsets", "a.wav", "--out", out)[0] for out in ("o.csv", "o.csv", "mine.csv", "a.wav")] == [0, 0, 2, 2]
    assert Path("mine.csv").read_text(encoding="utf-8") == "file,marked_ms\n"


def test_zeros_around_a_recording_are_not_taken_for_its_room(rng):
    noisy = room(rng, 1.5, (600, vowel()), noise_rms=8 * NOISE_RMS)
    for samples, onset_ms in ((np.pad(noisy, (9600, 0)), 800), (np.pad(noisy, (0, 9600)), 600)):
        assert find_onset(samples, RATE_HZ).ms == pytest.approx(onset_ms, abs=8)
    assert find_onset(np.pad(room(rng, 1), (9600, 0)), RATE_HZ).doubts
    assert find_onset(np.pad(vowel(), 24_000), RATE_HZ).ms == pytest.approx(500, abs=8)


def test_a_telephones_format_is_read(cli, rng):
    soundfile.write("gsm.wav", signal.resample_poly(room(rng, 1.5, (700, vowel())), 1, 6), 8000, "GSM610")
    assert cli("onsets", "gsm.wav", "--out", "o.csv")[0] == 0
    assert float(read_csv("o.csv")[0]["onset_ms"]) == pytest.approx(700, abs=20)
