"""Several trigger outputs at once."""

import threading
import time
from pathlib import Path

import pytest

from analysis.records.run_format.events import Event
from conditions.config.booth_file import BoothFile, load_booth
from conditions.errors import NumboothError
from experiments.booth.triggers.devices import open_port
from experiments.booth.triggers.group import PortGroup
from experiments.booth.triggers.line import TriggerLine
from tests.helpers import events, sets


def until(condition):
    give_up_s = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < give_up_s
        time.sleep(0.001)


def send(line, code):
    event = Event(event="stimulus", onset_s=time.perf_counter(), trigger=code)
    line.onset(event)
    until(lambda: line.tick() or line.idle_by(time.perf_counter()))
    return event


class StandIn:
    pulse_s = rest_s = 0.002

    def __init__(self, gate=None):
        self.codes, self.gate = [], gate

    def send(self, code, age_s):
        if self.gate:
            self.gate.wait(10)
        self.codes.append(code)

    def clear(self):
        pass

    def close(self):
        pass


def test_each_output_of_a_list_gets_every_code_in_its_own_protocol(make_box):
    first, second = make_box(), make_box()
    Path("booth.toml").write_text(f"trigger = ['serial:{first.path}@9600', 'bbtk:{second.path}']", encoding="utf-8")
    line = TriggerLine(open_port(load_booth(Path("booth.toml"))), time.perf_counter)
    assert (first.baud(), second.baud()) == (9600, 115_200)
    send(line, 6)
    send(line, 200)
    line.close()
    first.unplug()
    second.unplug()
    assert (first.data, second.data) == (b"\0\x06\0\xc8\0\0", b"RR00" + b"0600C800" + b"00")


def test_a_stuck_output_holds_no_other_back_and_is_then_named_as_lost():
    stuck, sound, reopened = StandIn(threading.Event()), StandIn(), StandIn()
    openers = {"tracker": iter([stuck, reopened]).__next__, "amplifier": iter([sound]).__next__}
    line = TriggerLine(PortGroup(openers), time.perf_counter)
    sent = [send(line, code) for code in (1, 2, 3)]
    until(lambda: sound.codes == [1, 2, 3])
    assert stuck.codes == []
    time.sleep(0.06)
    stuck.gate.set()
    until(lambda: line.port.codes_lost == 3)
    line.mark_lost_codes()
    assert (line.failure.startswith("tracker: it took"), [event.trigger_status for event in sent]) == (
        True,
        ["partial"] * 3,
    )
    line.replace(None)
    assert (send(line, 4).trigger_status, line.failure) == ("sent", None)
    line.close()
    assert (sound.codes, reopened.codes) == ([1, 2, 3, 4], [4])


def test_one_missing_output_refuses_the_run_and_frees_the_others(box):
    with pytest.raises(NumboothError, match="serial:nowhere is missing"):
        open_port(BoothFile(trigger=(f"serial:{box.path}", "serial:nowhere")))
    open_port(BoothFile(trigger=f"serial:{box.path}")).close()


def test_any_other_flag_that_is_given_twice_is_refused(cli):
    for command in (("simulate", "dots", "--seed=1", "--seed", 2), ("participant", "exclude", "--run", 1, "--run", 2)):
        status, said = cli(*command)
        assert (status, "takes one value" in said) == (2, True)


def test_in_a_real_window_an_unplugged_output_pauses_the_run_and_the_other_loses_nothing(rig, make_box):
    amplifier, tracker = make_box(), make_box()
    quick = sets(operations=["addition"], problems_per_operation=4, distances=[1], practice_problems=0, countdown_s=0)
    rig.run("arithmetic", "--trigger", f"serial:{amplifier.path}", "--trigger", f"serial:{tracker.path}", *quick)
    rig.answer("t")
    tracker.unplug()
    rig.until(lambda: rig.press("t") and 253 in amplifier.codes, poll_s=0.2)
    time.sleep(0.4)
    rig.snap("one-output-lost")
    rig.press("c")
    rig.press_until_it_ends("t", "space")
    coded = [event for event in events(rig.folder) if event["trigger"]]
    assert amplifier.codes == [int(event["trigger"]) for event in coded]
    assert amplifier.codes[:2] == [250, 221]
    assert tracker.codes == [int(event["trigger"]) for event in coded if event["trigger_status"] != "partial"]
    assert tracker.path in rig.console
