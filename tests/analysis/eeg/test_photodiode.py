"""A planted display lag is recovered to a sample."""

import numpy as np
import pytest
import scipy

from tests.analysis.eeg.amplifier import DRIFT, HZ, START_S, aligned, amplifier, brainvision, changes, recorded_run
from tests.helpers import events, only


def light(length, lags_s, skipped=()):
    """Bright while a stimulus is up. Also returns each one's first bright sample."""
    signal, firsts = np.zeros(length), []
    for at, event in enumerate(event for event in events() if event["event"] == "stimulus"):
        start_s = START_S + DRIFT * float(event["onset_s"]) + lags_s[at]
        firsts.append(int(np.ceil(start_s * HZ)))
        signal[firsts[-1] : firsts[-1] + int(float(event["duration_s"]) * HZ)] = at not in skipped
    return signal, np.array(firsts)


def recording(lines, diode):
    noise = np.random.default_rng(1).normal(0, 1e-5, (2, len(lines)))
    return brainvision("eeg", len(lines), changes(lines), Cz=noise[0], Photo=1e-3 * diode + noise[1])


@pytest.mark.parametrize(
    ("task", "lag_s", "sensor"),
    [
        ("arithmetic", 0.023, lambda signal: signal),
        ("arithmetic", -0.008, lambda signal: 40 - signal + np.linspace(0, 9, len(signal))),
        ("ospan", 0.061, lambda signal: scipy.signal.lfilter([1, -1], [1, -0.98], signal)),
    ],
)
def test_lag_jitter_and_corrected_onsets(cli, task, lag_s, sensor):
    lines = amplifier(recorded_run(task))
    lags_s = lag_s + np.random.default_rng(0).normal(0, 0.004, 200)
    signal, firsts = light(len(lines), lags_s)
    table, report = aligned(cli, recording(lines, sensor(signal)), "out", 0, "--photodiode", "photo")
    stimuli, presses, found = (
        table.query("event == 'stimulus'"),
        table.query("event == 'response'"),
        report["photodiode"],
    )
    measured = stimuli["display_lag_ms"].notna().to_numpy()
    assert stimuli["corrected_sample"][measured].tolist() == firsts[measured].tolist()
    assert measured.sum() == found["measured"] >= len(firsts) / 2
    assert found["median_ms"] == pytest.approx(1000 * np.median(lags_s[: len(firsts)][measured]), abs=500 / HZ)
    assert found["sd_ms"] == pytest.approx(1000 * lags_s[: len(firsts)][measured].std(), abs=0.6)
    assert presses["corrected_onset"].tolist() == presses["onset"].tolist()


def test_a_missed_stimulus_and_the_operands_get_the_median_lag(cli):
    lines = amplifier(recorded_run(protocol="eeg", overrides={"blocks": 1}))
    signal, firsts = light(len(lines), [0.03] * 96, skipped=(5, 6))
    table, report = aligned(cli, recording(lines, signal), "out", 1, "--photodiode", "Photo")
    assert "missed 2 of 96 stimuli" in cli.stdout
    assert np.abs(table.query("event == 'stimulus'")["corrected_sample"] - firsts).max() <= 1
    operands = table.query("event == 'operand'")
    assert (operands["corrected_onset"] - operands["onset"]).to_numpy() == pytest.approx(0.03, abs=0.5 / HZ)
    assert report["photodiode"]["stimuli"] == 96


def test_a_channel_without_the_patch_corrects_nothing_and_an_unknown_one_is_refused(cli):
    lines = amplifier(recorded_run())
    path = recording(lines, light(len(lines), [0.03] * 96)[0])
    table, report = aligned(cli, path, "out", 1, "--photodiode", "Cz")
    assert ("corrected_onset" in table, report["photodiode"], "does not show the patch" in cli.stdout) == (
        False,
        None,
        True,
    )
    status, said = cli("align", path, only("data", "*events.csv"), "--out", "other", "--photodiode", "Foto")
    assert (status, "Did you mean 'Photo'" in said) == (2, True)
