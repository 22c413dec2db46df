"""The outside rig plays the span tasks, n-back, mental arithmetic and switching in a real window, aiming at a score."""

import json
import time
from statistics import NormalDist

import numpy as np
import pytest

import analysis
from conditions.fluency.design import Plan as FluencyPlan
from conditions.fluency.row import Row as FluencyRow
from conditions.switching.design import make_plan as switching_plan
from tests.experiments.test_window_tasks import assert_port_matches_events
from tests.helpers import BRIEF_CHECK, events, meta, only, saved_count, sets, settings, trials

ACCENT = (0x6C, 0xB4, 0xFF)
CORNERS = [(130, 155), (30, 145), (180, 120), (70, 110), (140, 90), (195, 60), (15, 50), (75, 20), (135, 30)]
BLOCKS = [(0.6 * (x + 15 - 127.5) / 205, 0.6 * (y + 15 - 102.5) / 205 + 0.02) for x, y in CORNERS]
PLACES = [(0.18 * x, 0.18 * y) for x, y in ((-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0))]
QUICK_SPAN = {"practice_trials": 0, "fixation_ms": 300, "item_ms": 250, "item_every_ms": 400, "blank_after_ms": 100}


def has_title(rig):
    darkest, brightest = rig.picture((300, 40, 724, 130)).convert("L").getextrema()
    return brightest > darkest


def finish(rig, box, task):
    rig.until(lambda: 251 in box.codes)
    # While the run is being scored, a task's last button is still up and can pass for the page's.
    rig.until(lambda: rig.on_page() and has_title(rig))
    rig.turn_page(f"{task}-results")
    assert rig.finish() == 0, rig.console
    assert_port_matches_events(box)
    return analysis.load("data").summary(task).iloc[0]


def await_recall(rig, box, count):
    rig.until(lambda: sum(code in (41, 42) for code in box.codes) == count)
    time.sleep(0.1)


def test_digit_span(rig, box):
    """Forward it can do four digits, and backward three. It reads them off the trigger line."""
    rig.run("digitspan", "--trigger", f"serial:{box.path}", *sets(trials=5, **QUICK_SPAN))
    rig.turn_page("digitspan-instructions")
    for at in range(10):
        before, is_backward = len(box.codes), at >= 5
        rig.next_stimulus()
        await_recall(rig, box, at + 1)
        digits = [str(code - 10) for code in box.codes[before:] if 11 <= code <= 19][:: -1 if is_backward else 1]
        first, *rest = digits[: 3 if is_backward else 4]
        rig.press("9", "BackSpace")
        rig.tap_digit(first)
        time.sleep(0.1)
        rig.press(*rest, hold_s=0.03)
        if at == 1:
            time.sleep(0.1)
            rig.snap("digitspan-recall")
        rig.press("Return")
        rig.until(lambda at=at: saved_count() == at + 1)
    run = finish(rig, box, "digitspan")
    assert [row["length"] for row in trials()] == list("34554" + "23443")
    assert [run[name] for name in ("forward_mean_span", "backward_mean_span", "forward_correct")] == [4.5, 3.5, 3]


def test_block_span(rig, box):
    """It can do three blocks forward and two backward, as it sees them light up."""
    rig.run("corsi", "--trigger", f"serial:{box.path}", *sets(**QUICK_SPAN))
    rig.turn_page("corsi-instructions")
    for at, length in enumerate([2, 2, 3, 3, 4, 4, 2, 2, 3, 3]):
        seen = []
        for _ in range(length):
            rig.next_stimulus()
            seen += [place for place in BLOCKS if rig.colour(*place) == ACCENT]
            rig.until(lambda: not rig.lit())
        await_recall(rig, box, at + 1)
        for place in seen[::-1][:2] if at >= 6 else seen[:3]:
            rig.click(*place)
            rig.click(*place)
            rig.until(lambda place=place: rig.colour(*place) == ACCENT)
        if at == 2:
            rig.snap("corsi-recall")
        rig.click(0.145, -0.41)
        rig.until(lambda at=at: saved_count() == at + 1)
    run = finish(rig, box, "corsi")
    assert [run[name] for name in ("forward_total_score", "backward_total_score", "complete")] == [12, 4, 1]


def test_n_back_from_the_letters_on_the_screen(rig, box):
    """It misses the first target, and presses for the first item that is none."""
    quick = sets(levels=[2], practice_trials=0, fixation_ms=500, item_ms=400, item_every_ms=800)
    rig.run("nback", "--trigger", f"serial:{box.path}", *quick)
    rig.turn_page("nback-instructions")
    rig.turn_page("nback-block")
    seen, erred = [], set()
    for at in range(22):
        rig.until(rig.lit)
        seen.append(rig.picture((400, 280, 624, 488)).tobytes())
        if at >= 2:
            is_target = seen[at] == seen[at - 2]
            if is_target == (is_target in erred):
                time.sleep(0.1)  # At once, the press could come before the onset has been stamped.
                rig.press("j") if at % 2 else rig.click(0, -0.39)
            erred.add(is_target)
        if at == 21:
            rig.snap("nback-stimulus")
        rig.until(lambda: not rig.lit())
    run, z = finish(rig, box, "nback"), NormalDist().inv_cdf
    assert [run[name] for name in ("hits", "misses", "false_alarms", "correct_rejections")] == [5, 1, 1, 13]
    assert run["d_prime"] == pytest.approx(z(5.5 / 7) - z(1.5 / 15))


def test_dual_n_back_is_seen_and_heard(rig, box, card):
    quick = sets(blocks=1, practice_trials=0, scored_trials=10, targets=3, shared_targets=1, item_every_ms=1200)
    rig.run("nback", "--protocol", "dual", "--trigger", f"serial:{box.path}", *quick, **card.environment)
    rig.turn_page("dual-instructions")
    places = []
    for at in range(11):
        rig.next_stimulus()
        places += [number for number, place in enumerate(PLACES, 1) if rig.colour(*place) == ACCENT]
        if at == 1:
            rig.snap("dual-stimulus")
        rig.until(lambda: not rig.lit())
        tens, units = divmod([code for code in box.codes if code < 100][at], 10)
        assert (tens == 4) == (at > 0 and places[at] == places[at - 1])
        rig.press(*["f"][: tens == 4], *["j"][: units == 4], "k")
    run = finish(rig, box, "nback")
    assert [run[name] for name in ("hits", "misses", "false_alarms", "level")] == [6, 0, 0, 1]
    assert [row["item"] for row in trials() if row["channel"] == "position"] == list(map(str, places))
    # On a busy machine a buffer can come late and split a sound, so only the sure matches are compared.
    heard = iter(row["item"] for row in trials() if row["channel"] == "sound")
    sure = [name for _, name, likeness in card.heard("CHKLQRST") if likeness > 0.9]
    assert (len(sure) >= 6, all(name in heard for name in sure)) == (True, True)
    assert sum(event["event"].startswith("sound") for event in events()) == 11
    assert meta()["segments"][0]["sound"]["latency_ms"] > 0


def test_the_booth_check_speaks_a_digit(rig, card):
    rig.start("check", program=BRIEF_CHECK, **card.environment)
    rig.until(lambda: "Frames: nback" in rig.console, poll_s=0.1)
    rig.until(lambda: "Keyboard timing" in rig.console, poll_s=0.1)
    rig.until(lambda: "Key test" in rig.console, poll_s=0.1)
    rig.until(lambda: card.heard("1"), poll_s=0.2)
    time.sleep(1)
    rig.snap("check-sound")
    rig.press(card.heard("123456789")[0][1])
    rig.finish()
    findings = {one["name"]: one for one in json.loads(only("data", "check_*.json").read_bytes())["findings"]}
    assert (findings["Sound"]["verdict"], findings["Sound"]["measured"].endswith("it was heard")) == ("pass", True)


def test_a_booth_with_no_sound_refuses_only_the_spoken_protocols(rig):
    (rig.folder / "booth.toml").write_text("sound_device = 'no such card'\n", encoding="utf-8")
    rig.run("digitspan", "--protocol", "spoken")
    assert (rig.finish(), "no sound output can be opened" in rig.console, saved_count()) == (2, True, 0)
    rig.run("digitspan", PYTHONPROFILEIMPORTTIME="1")
    rig.until(rig.on_page, poll_s=0.05)
    assert not {"sounddevice", "soundfile"} & set(rig.console.split())


def test_mental_arithmetic(rig, box):
    """Nine answers, of which the third is wrong, and then it lets the time run out on a half-typed one."""
    rig.run(
        "fluency", "--seed", 2, "--trigger", f"serial:{box.path}", *sets(limit_s=10, practice_problems=0, countdown_s=0)
    )
    plan, rows = FluencyPlan(settings("fluency"), 2), []
    rig.turn_page("fluency-instructions")
    started_s = rig.next_stimulus()
    for at in range(9):
        rig.until(lambda at=at: sum(code < 100 for code in box.codes) == at + 1)
        problem = plan.problem(plan.rounds[0], 1, rows)
        cells = {name: value for name, value in vars(problem).items() if name != "listing"}
        rows.append(FluencyRow(block=1, limit_s=10, response=None, submit_ms=None, ends_block=False, **cells))
        rig.press(*str(problem.answer + (at == 2)), "Return", hold_s=0.03)
    rig.until(lambda: saved_count() == 9)
    time.sleep(1)
    rig.press("1")
    time.sleep(0.2)
    rig.snap("fluency-problem")
    ended_s = rig.until(lambda: not rig.lit())
    run = finish(rig, box, "fluency")
    assert [run[name] for name in ("attempted", "correct_per_min", "complete")] == [9, 48, 1]
    gaps_s = sum(
        float(event["duration_s"])
        for event in events()
        if event["event"] == "gap" and 1 < int(event["trial"] or 0) < 11
    )
    assert 9.7 < ended_s - started_s < 10.3 + gaps_s


def test_task_switching(rig, box):
    """It waits 300 ms longer at each switch, and gets one trial wrong."""
    changes = {"pure_trials": 8, "mixed_trials": 16, "practice_trials": 0, "countdown_s": 0, "error_ms": 400}
    rig.run("switching", "--seed", 2, "--trigger", f"serial:{box.path}", *sets(**changes))
    pairs = [pair for block in switching_plan(settings("switching", **changes), 2).blocks for pair in block.test]
    rig.turn_page("switching-instructions")
    aimed = []
    for at, pair in enumerate(pairs):
        if at == 16:
            rig.turn_page("switching-rules")
        seen_s = rig.next_stimulus()
        if at == 16:
            rig.snap("switching-stimulus")
        time.sleep(0.55 if pair.transition == "switch" else 0.25)
        is_left = pair.digit % 2 if pair.cell < 3 else pair.letter in "GKMR"
        aimed.append(1000 * (rig.press("f" if is_left != (at == 3) else "j") - seen_s))
        rig.until(lambda: not rig.lit())
        if at == 3:
            time.sleep(0.15)
            rig.snap("switching-error")
    run = finish(rig, box, "switching")
    assert run["accuracy_pct"] == 100 * 31 / 32
    assert run["switch_cost_ms"] == pytest.approx(np.mean(aimed[18::2]) - np.mean(aimed[17::2]), abs=25)
    assert run["switch_cost_ms"] > 200
