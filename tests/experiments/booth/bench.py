"""A stage on the virtual display, with scripted presses."""

import itertools

from conditions.config.wording import load_wording
from experiments.booth.equipment.listener import Question
from experiments.booth.playing.stage import Stage
from experiments.booth.responses.protocol import Press
from experiments.booth.screens import Choices, Option
from experiments.booth.simulated.display import virtual_station
from tests.helpers import SteppingDisplay, VirtualPort

TRUE_FALSE = Choices((Option("T", ("t",)), Option("F", ("f",))))


SHORT = {"problems_per_operation": 6, "practice_problems": 0}


class Bench:
    """A stage with scripted keys and clicks in place of a model. Its first flip is at 1/60 s."""

    def __init__(self, *presses, hz=60):
        self.display = SteppingDisplay(hz)
        self.port = VirtualPort(self.display)
        station = virtual_station(self.display, self.port)
        station.model.cue = lambda *_: None
        for time_s, what in presses:
            if isinstance(what, str):
                what = Press(0, (what,), "keyboard", True)
            elif not isinstance(what, Press):
                what = Press(0, ("click",), "mouse", False, what)
            station.model._due.append(what._replace(time_s=time_s))
        self.stage = Stage(station, load_wording("en"))

    def ask(self, *screens, response=TRUE_FALSE):
        return self.stage.play(screens, Question(response, code=lambda _: 201)).collected

    def uncounted(self):
        return [(event.onset_s, event.value) for event in self.stage.loop.events if event.event == "uncounted"]

    def statuses(self):
        sent = sorted((event for event in self.stage.loop.events if event.trigger), key=lambda event: event.trigger_s)
        return [(event.trigger, event.trigger_status) for event in sent]


def assert_separate_pulses(writes):
    assert [code > 0 for _, code in writes] == [True, False] * (len(writes) // 2)
    assert all(later - earlier >= 0.01 - 1e-9 for (earlier, _), (later, _) in itertools.pairwise(writes))
