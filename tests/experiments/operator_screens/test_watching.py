"""What the live view makes of a run's files, as they grow."""

import time
from pathlib import Path

import pytest

from experiments.booth.saving.live_note import LiveNote, LiveState, note_path
from experiments.operator_screens.watching import Glance, Watcher
from tests.helpers import TASKS, play, read_csv, write_csv


class Replay:
    """Lets a finished run's rows come one by one, under a clock that the test sets."""

    def __init__(self, task="arithmetic", **options):
        self.path = play(task, **options).files.trials
        self.rows, self.now_s = read_csv(self.path), 0
        self.watcher = Watcher(None, Path("data"), None, now=lambda: self.now_s)
        self.facts = {"trials_file": f"sub-P1/{self.path.name}", "trials_planned": self.rows[0]["trials_planned"]}

    def glance(self, rows, **facts):
        live = LiveState(
            participant="P1", step=2, steps=3, title="Sums", **{"activity": "trials", **self.facts, **facts}
        )
        note_path(Path("data"), "P1").write_text(live.model_dump_json(), encoding="utf-8")
        write_csv(self.path, rows)
        return self.watcher.glance()


def answered(rows, rights):
    """Test rows two seconds apart, each a dropped frame and 10 ms slower than the last."""
    test = [row for row in rows if row["phase"] == "test"]
    return [
        row
        | {"response": "TF"[(row["is_true"] == "1") != right], "correct": int(right)}
        | {"rt_ms": 500 + 10 * at, "onset_s": 2 * at, "dropped_frames": 1}
        for at, (row, right) in enumerate(zip(test, rights, strict=False))
    ]


def test_the_figures_are_those_of_the_last_twenty_trials():
    replay = Replay()
    glance = replay.glance(answered(replay.rows, [False] * 10 + [True] * 15), port="working")
    planned = int(replay.facts["trials_planned"])
    assert (glance.step, glance.alerts) == ("Step 2 of 3: Sums", [])
    assert glance.figures == {
        "Trials done": f"25 of {planned}",
        "Time left in this step": f"about {round((planned - 25) * 2 / 60)} min",
        "Trigger port": "working",
        "Recent accuracy": "75%",
        "Recent median time": "645 ms",
        "Dropped frames": "25",
    }


def test_alerts_for_chance_a_silence_a_pause_and_a_lost_port():
    replay = Replay()
    rows = answered(replay.rows, [True, False] * 10 + [True] * 4)
    assert replay.glance(rows[:19]).alerts == []
    assert replay.glance(rows[:20]).alerts == ["The last 20 answers are no better than guessing (50%)."]
    replay.now_s = 100
    assert replay.glance(rows).alerts == []
    replay.now_s = 150
    timed_out = rows[-1] | {"trial": 99, "response": "", "rt_ms": "", "correct": 0}
    assert replay.glance(rows).alerts == ["No answer for 50 s."]
    assert "No answer for 50 s." in replay.glance([*rows, timed_out]).alerts
    assert replay.glance(rows, activity="page").alerts == []
    assert "lost the focus" in replay.glance(rows, pause="focus").alerts[0]
    assert "no codes are being sent" in replay.glance(rows, port="lost").alerts[0]


@pytest.mark.parametrize("task", TASKS)
def test_every_task_can_be_watched_from_its_first_row_to_its_last(task):
    replay = Replay(task, protocol="demo")
    glances = [replay.glance(replay.rows[:count]) for count in (0, 1, len(replay.rows) // 2, len(replay.rows))]
    shares = [glance.share_done for glance in glances]
    assert (shares[0], sorted(shares), shares[-1]) == (0, shares, 1)
    assert glances[-1].figures["Recent median time"].endswith(" ms")


def test_the_note_comes_and_goes_with_the_run():
    note, watcher = LiveNote(), Watcher(None, Path(), "p1")
    note.set(title="Nobody is there")
    with note.kept(Path(), "P1"):
        note.set(title="Sums")
        deadline = time.monotonic() + 30
        while watcher.glance().step != "Sums" and time.monotonic() < deadline:
            time.sleep(0.01)
        assert watcher.glance().who == "P1"
    assert (watcher.glance(), list(Path().iterdir())) == (Glance(), [])
