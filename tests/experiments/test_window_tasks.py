"""The outside rig plays each task in a real window."""

import random
import re
import subprocess
import sys
import time

import pytest

import analysis
from conditions.arithmetic.design import make_plan as arithmetic_plan
from conditions.ospan.design import make_plan as span_plan
from tests.experiments.test_ospan import result_of
from tests.helpers import ROOT, events, meta, saved_count, sets, settings, trials

NUMPAD = dict(zip("1234567890", (87, 88, 89, 83, 84, 85, 79, 80, 81, 90), strict=True))
NUMPAD_ENTER = 104
GERMAN_Y, FRENCH_Q, CAPS_LOCK = 52, 38, 66  # Where a US keyboard has Z, A and Caps Lock.


def assert_port_matches_events(box):
    box.unplug()
    assert box.codes == [int(event["trigger"]) for event in events() if event["trigger"]]
    # Every code is a pulse of its own, and the lines end idle.
    assert re.fullmatch(rb"\0+([^\0]\0+)+", box.data)


def test_arithmetic_all_96_problems(rig, box):
    rng, plan = random.Random(1), arithmetic_plan(settings("arithmetic"), 7)
    script = (sys.executable, ROOT / "experiments" / "arithmetic_verification.py")
    quick = sets(fixation_ms=100, countdown_s=1)
    rig.start(
        "--participant",
        "007",
        "--seed",
        7,
        "--photodiode",
        "--trigger",
        f"serial:{box.path}",
        *quick,
        program=script,
    )
    rig.turn_page("arithmetic-instructions")
    given, times_ms, right = [], [], 0
    for at, problem in enumerate((*plan.practice, *plan.test)):
        a, b = problem.operand1, problem.operand2
        is_true = problem.shown == {"addition": a + b, "subtraction": a - b, "multiplication": a * b}[problem.operation]
        key = "tf"[is_true == (at % 9 == 1)]
        seen = rig.next_stimulus()
        if at == 40:
            rig.snap("arithmetic-stimulus")
        time.sleep(rng.uniform(0.03, 0.12))
        if at % 16 == 15:
            rig.click(0.2 if key == "t" else -0.2, -0.39)  # F lies to the left of T.
            given.append((key.upper(), "mouse"))
        else:
            times_ms.append(1000 * (rig.press(key, hold_s=rng.choice([0.002, 0.002, 0.04])) - seen))
            given.append((key.upper(), "keyboard"))
        right += at >= 6 and (key == "t") == is_true
        rig.until(lambda: not rig.lit())
        if at < 2:
            time.sleep(0.2)
            rig.snap(f"arithmetic-feedback-{at}")
    rig.turn_page("arithmetic-results")
    assert rig.finish() == 0

    rows = trials()
    assert [(row["response"], row["response_device"]) for row in rows] == given
    assert {(row["participant"], row["simulated"], row["frame_locked"]) for row in rows} == {("007", "0", "1")}
    ours = [float(row["rt_ms"]) for row in rows if row["response_device"] == "keyboard"]
    # Well within a frame, which is what polling once a frame would cost. The benchmark has the real figure.
    assert abs(sorted(a - b for a, b in zip(ours, times_ms, strict=True))[len(ours) // 2]) < 8
    assert analysis.load("data").summary("arithmetic")["accuracy_pct"][0] == pytest.approx(100 * right / 90)
    assert meta()["status"] == "complete"
    assert meta()["segments"][0]["keyboard_backend"] == "ptb"
    assert len(box.codes) == 2 * 96 + 3
    assert_port_matches_events(box)


def test_span_whole_standard_run(rig, box):
    plan, grid = span_plan(settings("ospan"), 3), "FHJKLNPQRSTY"
    rig.refresh = "75"
    rig.run("ospan", "--seed", 3, "--trigger", f"serial:{box.path}")
    rig.turn_page("ospan-instructions")
    rig.turn_page("ospan-practice")
    for at, one in enumerate(plan.sets):
        size = len(one.letters)
        for place, item in enumerate(one.sums):
            is_true = result_of(item.problem) == item.shown
            if (size, place) == (3, 1):
                rig.next_stimulus()
                time.sleep(2)
                rig.snap("ospan-sum")
                rig.until(lambda: not rig.lit())
                time.sleep(0.05)
                rig.press("t")  # Too late, and T is a recall letter too.
            else:
                rig.answer("t" if is_true else "f")
            rig.until(rig.lit)
            rig.until(lambda: not rig.lit())
        rig.until(lambda: rig.colour(-0.4, -0.37) == (0x32, 0x3A, 0x46) and not rig.on_page())
        time.sleep(0.05)
        letters = one.letters.lower()
        if size == 4:  # Clicked, with a slip undone.
            for letter in (one.letters[0], one.letters[2], None, *one.letters[1:]):
                rig.click(
                    *(
                        (grid.index(letter) % 4 * 0.16 - 0.24, 0.1 - grid.index(letter) // 4 * 0.135)
                        if letter
                        else (0, -0.37)
                    )
                )
            rig.click(0.29, -0.37)
        elif size == 5:  # The second is forgotten, and the first cannot be used again.
            rig.press(letters[0], letters[0], "space", *letters[2:])
            time.sleep(0.2)
            rig.snap("ospan-recall")
            rig.press("Return")
        elif size == 7:  # The last three are left unfilled.
            rig.press(letters[1], "BackSpace", *letters[:4], "Return")
        else:
            rig.press(*letters, "Return", hold_s=0.002)
        if at == 0:
            rig.turn_page()
    rig.turn_page("ospan-results")
    assert rig.finish() == 0

    score = analysis.load("data").summary("ospan").iloc[0]
    aimed = {
        "letters_in_place": 21,
        "absolute_score": 13,
        "perfect_sets": 3,
        "longest_perfect_set": 6,
        "sum_timeouts": 1,
        "sum_errors": 0,
    }
    assert score[list(aimed)].to_dict() == aimed
    assert meta()["segments"][0]["refresh_hz"] == pytest.approx(75, abs=0.2)
    assert {event["frames_planned"] for event in events() if event["trigger"] == "21"} == {"75"}
    assert_port_matches_events(box)


@pytest.mark.parametrize(("layout", "letter", "position"), [("de", "Y", GERMAN_Y), ("fr", "Q", FRENCH_Q)])
def test_the_letter_on_the_key_is_entered(rig, layout, letter, position):
    rig.press("Shift_L")  # The XTEST keyboard takes a new layout only once it has been used.
    subprocess.run(["setxkbmap", "-display", rig.name, layout], check=True)
    quick = sets(
        letters=f"{letter}K", set_sizes=[1], combined_practice=[], letter_ms=100, set_pause_ms=0, show_results=False
    )
    rig.run("ospan", *quick)
    rig.press(CAPS_LOCK)
    rig.answer("t")
    rig.until(lambda: rig.colour(-0.4, -0.37) == (0x32, 0x3A, 0x46))
    time.sleep(0.05)
    rig.press(position, "Return")
    assert rig.finish() == 0
    assert trials()[-1]["recalled"] == letter


def test_relational_full_cycle_with_numpad(rig, box):
    rig.run(
        "relational",
        "--seed",
        2,
        "--trigger",
        f"serial:{box.path}",
        *sets(trials=15, tutorial=False, exposure_ms=400, fixation_ms=200, feedback_ms=100),
    )
    rig.turn_page("relational-instructions")
    layers, given = [0, 0, 1, 0, 0, 1, 2, 0, 0, 1, 0, 0, 1, 2, 3], []
    for at, layer in enumerate(layers):
        if layer == 0:
            rig.next_stimulus()
            rig.snap("relational-pair")
            rig.press("y")  # Before the question, so not an answer.
            rig.until(lambda: not rig.lit())
        rig.next_stimulus()
        time.sleep(0.05)
        if layer == 1:
            rig.press(NUMPAD["9"], "BackSpace", NUMPAD["1"], str(at % 10))
            time.sleep(0.1)
        rig.snap(f"relational-question-{layer}")
        key, meaning = (
            (NUMPAD_ENTER, f"1{at % 10}")
            if layer == 1
            else [("y", "Y"), ("n", "N"), ("Left", "Y"), ("Right", "N")][at % 4]
        )
        rig.press(key)
        given.append(meaning)
        rig.until(lambda at=at: saved_count() == at + 1)
        if trials()[-1]["correct"] == "0":
            rig.turn_page(f"relational-review-{layer}")
    rig.turn_page("relational-results")
    assert rig.finish() == 0
    assert [(int(row["layer"]), row["response"]) for row in trials()] == list(zip(layers, given, strict=True))
    assert_port_matches_events(box)


def test_subitizing_block_counts_the_dots_on_screen(rig, box):
    from scipy import ndimage

    rig.refresh = "75"
    rig.run(
        "subitizing",
        "--trigger",
        f"serial:{box.path}",
        *sets(trials=9, formats=["dots"], levels=[7], fixation_ms=200, feedback_ms=100),
    )
    rig.turn_page("subitizing-instructions")
    counted = []
    for at in range(9):
        rig.next_stimulus()
        field = rig.picture((312, 184, 712, 584)).convert("L").point(lambda level: level > 200)
        counted.append(ndimage.label(field)[1])
        if counted[-1] >= 5:
            rig.snap("subitizing-flash")
        entry = str(counted[-1] + (at == 4))
        if at % 3 == 2:
            rig.until(lambda: not rig.lit())
            time.sleep(0.3)
            rig.snap("subitizing-keypad")
            rig.tap_digit(entry)
        else:
            rig.press(NUMPAD[entry] if at % 3 else entry)
        rig.until(lambda at=at: saved_count() == at + 1)
        if at == 4:
            rig.turn_page("subitizing-review")
    rig.turn_page("subitizing-results")
    assert rig.finish() == 0
    rows = trials()
    assert [int(row["value"]) for row in rows] == counted
    assert [row["correct"] for row in rows] == list("111101111")
    # Most answers came during the flash, and none shortened it.
    assert all(float(row["exposure_shown_ms"]) > int(row["exposure_ms"]) - 40 for row in rows)
    assert_port_matches_events(box)
