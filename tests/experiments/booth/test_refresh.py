"""Measuring the refresh rate."""

from random import Random

import pytest

from conditions.config.booth_file import BoothFile
from experiments.booth.simulated.display import VirtualDisplay
from experiments.booth.timing.refresh import measure, objection
from tests.helpers import SteppingDisplay


class Unsynced(VirtualDisplay):
    def __init__(self, flip_s):
        super().__init__()
        self._flip_s = flip_s

    def flip(self, picture, time_left=1.0):
        self.time_s += self._flip_s()
        return self.time_s


@pytest.mark.parametrize(
    ("display", "expected_hz", "cause"),
    [
        (Unsynced(lambda: 0.002), None, "flips take only 2.0 ms"),
        (Unsynced(lambda: 1 / 167), None, "do not wait for a refresh"),
        (
            SteppingDisplay(240, lambda display, _: display.wait(Random(len(display.frames)).choice((0, 0.005, 0.01)))),
            None,
            "irregular",
        ),
        (VirtualDisplay(60), 144, "runs at 60.0 Hz, and the booth file expects 144"),
    ],
)
def test_a_display_that_cannot_keep_time_is_refused(display, expected_hz, cause):
    why = objection(measure(display, (), expected_hz), BoothFile(refresh_hz=expected_hz))
    assert cause in why
    assert "--allow-unsynced" in why or "refresh_hz" in why


@pytest.mark.parametrize("hz", [59.94, 144, 360])
def test_a_synced_rate_is_measured_through_jitter_and_drops(hz):
    rng = Random(1)

    class Jittery(VirtualDisplay):
        def flip(self, picture, time_left=1.0):
            self.wait((rng.random() < 0.03) / hz)
            return super().flip(picture) + rng.uniform(0, 0.0003)

    found = measure(Jittery(hz), (), None)
    assert (found.frame_locked, found.hz) == (True, pytest.approx(hz, rel=2e-4))
