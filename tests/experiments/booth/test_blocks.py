"""A task's `with` blocks give the booth back as they found it, and typed answers are judged as they were typed."""

from dataclasses import replace
from pathlib import Path

import pytest

from experiments.booth.model_input import Reply
from experiments.booth.playing.answers import is_right
from experiments.booth.screens import Text, prompt, timed
from experiments.booth.simulated.display import virtual_station
from experiments.booth.timing.frame_loop import Interrupted
from experiments.session.request import Request, prepare
from experiments.session.runner import perform
from experiments.task import load_task
from tests.experiments.booth.bench import TRUE_FALSE
from tests.helpers import play, trials


def run_with(procedure):
    """Run a procedure of the test's own. It is given the booth, and a function that does one trial."""
    play("subitizing", protocol="demo", out="example")
    task = load_task("subitizing")
    example = prepare(task, Request("P1", Path("example"), session=2, simulated=True))
    row = example.run.history.read(lambda _: True).runs[0][1][0]

    def own(booth, run, plan):
        def trial():
            answer = booth.ask(prompt("stimulus", Text("1")), choices=TRUE_FALSE, expected="T", about=None)
            booth.record(row, answer)

        procedure(booth, trial)

    station = virtual_station()
    station.model.responder = lambda _: Reply("T", 500)
    Path("data").mkdir()
    prepared = prepare(replace(task, procedure=own), Request("P1", Path("data"), simulated=True))
    assert perform(prepared, station, with_results=False).complete


def test_a_pause_inside_practice_leaves_the_later_trials_as_tests():
    def procedure(booth, trial):
        with booth.voiding(), booth.practice():
            trial()
            raise Interrupted  # As the frame loop does on a pause.
        trial()

    run_with(procedure)
    assert [row["phase"] for row in trials()] == ["practice", "test"]


def test_a_block_inside_another_does_not_end_the_outer_one():
    shares_left = []

    def procedure(booth, trial):
        with booth.practice():
            with booth.practice():
                trial()
            trial()
        with booth.voiding():
            with booth.voiding():
                raise Interrupted
            trial()
        with booth.time_limit(10) as limit:
            with booth.time_limit(5):
                booth.show(timed("blank", ms=2000))
            shares_left.append(limit.share_left)

    run_with(procedure)
    assert [row["phase"] for row in trials()] == ["practice", "practice"]
    assert shares_left == [pytest.approx(0.8, abs=0.01)]


@pytest.mark.parametrize(
    ("typed", "expected", "right"), [("47", "047", False), ("047", "47", False), ("047", "047", True), ("07", 7, True)]
)
def test_a_leading_zero_matters_in_a_sequence_and_not_in_a_number(typed, expected, right):
    assert is_right(typed, expected) is right
