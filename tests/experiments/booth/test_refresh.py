"""Measuring the refresh rate."""

from random import Random
from types import SimpleNamespace

import pytest

from conditions.config.booth_file import BoothFile
from experiments.booth.adapters.platforms import PatientLink, Scaling, caveats_of
from experiments.booth.equipment.refresh import is_still_fixed, measure_refresh, why_display_is_refused
from experiments.booth.simulated.display import VirtualDisplay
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
        (Unsynced(lambda: 1 / 167), None, "without waiting for a refresh"),
        (
            SteppingDisplay(240, lambda display, _: display.wait(Random(len(display.frames)).choice((0, 0.005, 0.01)))),
            None,
            "irregular",
        ),
        (VirtualDisplay(60), 144, "runs at 60.0 Hz, and the booth file expects 144"),
    ],
)
def test_a_display_that_cannot_keep_time_is_refused(display, expected_hz, cause):
    why = why_display_is_refused(measure_refresh(display, (), expected_hz), BoothFile(refresh_hz=expected_hz))
    assert cause in why
    assert "--allow-unsynced" in why or "refresh_hz" in why


@pytest.mark.parametrize("hz", [59.94, 144, 360])
def test_a_synced_rate_is_measured_through_jitter_and_drops(hz):
    rng = Random(1)

    class Jittery(VirtualDisplay):
        def flip(self, picture, time_left=1.0):
            self.wait((rng.random() < 0.03) / hz)
            return super().flip(picture) + rng.uniform(0, 0.0003)

    found = measure_refresh(Jittery(hz), (), None)
    assert (found.frame_locked, found.hz) == (True, pytest.approx(hz, rel=2e-4))


class Variable(VirtualDisplay):
    """Never sooner than its fastest rate allows, and otherwise at once."""

    last_s = cost_s = 0.0

    def flip(self, picture, time_left=1.0):
        self.time_s = self.last_s = max(self.time_s + self.cost_s, self.last_s + 1 / self.hz)
        return self.time_s


@pytest.mark.parametrize("hz", [60, 144, 240])
def test_variable_refresh_at_its_ceiling_is_refused_whatever_a_flip_costs(hz):
    for percent in range(100):
        display = Variable(hz)
        display.cost_s = percent / 100 / hz
        assert "variable refresh off" in why_display_is_refused(measure_refresh(display, (), None), BoothFile())
        assert not is_still_fixed(display, (), 1 / hz)


def test_on_a_busy_machine_further_tries_do_not_pass_a_variable_refresh_by_luck():
    class Busy(Variable):
        def flip(self, picture, time_left=1.0):
            self.cost_s = rng.uniform(0, 0.5) / self.hz
            return super().flip(picture)

    rng = Random(1)
    assert sum(measure_refresh(Busy(60), (), None).frame_locked for _ in range(500)) < 0.05 * 500


def test_a_variable_refresh_is_named_though_the_last_try_was_busy():
    class BusyLater(Variable):
        def flip(self, picture, time_left=1.0):
            self.cost_s = rng.uniform(0, 3) / self.hz if self.time_s > 2 else 0
            return super().flip(picture)

    rng = Random(1)
    assert measure_refresh(BusyLater(60), (), None).fault == "the refresh is variable"


def test_a_probe_that_would_refuse_outlasts_a_long_busy_spell():
    def busy(display, _):
        display.wait(len(display.frames) % 3 / 60 if display.time_s < began_s + 6 else 0)

    began_s = VirtualDisplay().time_s
    assert measure_refresh(SteppingDisplay(60, busy), (), 60).fault
    assert measure_refresh(SteppingDisplay(60, busy), (), 60, patient=True).frame_locked


def test_a_busy_moment_is_no_reason_to_refuse():
    def busy_at_first(display, _):
        display.wait(len(display.frames) % 3 / 60 if len(display.frames) < 60 else 0)

    found = measure_refresh(SteppingDisplay(60, busy_at_first), (), 60)
    assert (found.fault, found.hz) == (None, pytest.approx(60))


@pytest.mark.parametrize(
    ("system", "windowed", "stretched", "names"),
    [
        ("win32", False, False, []),
        ("win32", True, True, ["windowed", "stretched"]),
        ("darwin", False, False, ["macos_lag"]),
        ("linux", True, False, []),
    ],
)
def test_what_each_system_is_known_to_do(system, windowed, stretched, names):
    assert caveats_of(system, windowed, Scaling(150, stretched)) == names


def test_a_display_link_is_waited_for_until_it_falls_silent_and_again_once_it_is_back(monkeypatch):
    clock, handler = SimpleNamespace(s=0.0), SimpleNamespace(frameLock=None)
    monkeypatch.setattr("experiments.booth.adapters.platforms.time", SimpleNamespace(perf_counter=lambda: clock.s))
    link = PatientLink(handler)

    def waited_ms(calls_back_after_ms):
        link.frameLock, count = True, 0
        while link.frameLock:
            clock.s, count = clock.s + 0.001, count + 1
            handler.frameLock = count != calls_back_after_ms
        return count

    assert [waited_ms(after_ms) for after_ms in (16, None, None)] == pytest.approx([16, 100, 0], abs=1)
    handler.frameLock = False
    assert waited_ms(16) == 16
