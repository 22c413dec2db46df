"""Spoken answers, the review and response boxes, in a real window with a real sound stream and real key events."""

import contextlib
import json
import time
from pathlib import Path

import numpy as np
import pytest
import soundfile

import analysis
from experiments.booth.model_input import Reply
from tests.helpers import BRIEF_CHECK, events, meta, only, play, read_csv, saved_count, sets, trials, write_csv
from tests.manual import assert_printed, shown_result
from tests.response_boxes import Cedrus, SrBox
from tests.voices import NOISE_RMS, click, hiss, room, vowel

pytest.importorskip("Xlib", reason="window tests need Linux with Xvfb")
from tests.sound_card import Room, sound_card

RNG = np.random.default_rng(1)
SIX = room(RNG, 0.45, (0, hiss(RNG, 120, 22)), (110, vowel()), noise_rms=0)
AFTER_A_CLICK = room(RNG, 0.6, (0, click(RNG)), (150, SIX), noise_rms=0)
PAUSE_CODE = 253


@pytest.fixture
def noisy_room(card):
    with contextlib.closing(Room(card, NOISE_RMS / 2)) as made:
        yield made


def run_spoken(rig, card, count, *arguments):
    write_csv("list.csv", [{"operation": "addition", "operand1": 3, "operand2": 3 + at} for at in range(count)])
    quick = sets(shuffle_conditions=False, practice_problems=0, countdown_s=0)
    rig.run("production", "--protocol", "spoken", "--conditions", "list.csv", *quick, *arguments, **card.environment)


def test_spoken_answers_are_timed_triggered_typed_and_kept_through_a_kill(rig, box, card, noisy_room):
    run_spoken(rig, card, 6, "--trigger", f"serial:{box.path}")
    rig.turn_page("production-spoken-instructions")
    true_ms = []
    for at, keys in enumerate([("6", "Return"), ("9", "Tab", "Return"), ("Return",), ("Delete",)]):
        seen_s = rig.next_stimulus()
        noisy_room.say(AFTER_A_CLICK)
        rig.until(lambda: not rig.lit())
        time.sleep(0.2)
        rig.press(*keys[:-1] or ["k"])
        time.sleep(0.1)
        rig.snap(f"production-transcript-{at}")
        rig.press(keys[-1])
        rig.until(lambda at=at: saved_count() > at)
        true_ms.append(1000 * (noisy_room.time_of(SIX, seen_s) - seen_s))
    rig.answer("Return")  # The microphone has missed an answer.
    time.sleep(0.2)
    rig.press("1", "0", "Return")
    rig.until(lambda: saved_count() == 5)
    rig.process.kill()
    rig.finish()

    rows = trials()
    cells = [(row["response"], row["correct"], row["spoilt"], row["unscored"], bool(row["rt_ms"])) for row in rows]
    assert cells == [
        ("6", "1", "0", "0", True),
        ("9", "0", "1", "0", False),
        ("", "", "0", "1", True),
        ("", "0", "0", "0", False),
        ("10", "1", "0", "0", False),
    ]
    # A busy moment can break the stream, and the trial must then say so.
    sure = [(row, one) for row, one in zip(rows, true_ms, strict=False) if row["onset_doubtful"] == "0"]
    assert np.median([float(row["voice_rt_ms"]) - one for row, one in sure]) == pytest.approx(0, abs=20)
    assert (rows[0]["response_device"], rows[0]["hardware_timed"], rows[4]["onset_doubtful"]) == ("voice", "1", "1")
    assert [code for code in box.codes if 200 < code < 220] == [203] * 4
    assert all(soundfile.info(path).duration > 0.5 for path in Path("data/sub-P1/voice").iterdir())
    assert len(list(Path("data/sub-P1/voice").iterdir())) == 5
    assert meta()["segments"][0]["microphone"]["rate_hz"] >= 44_100


def test_a_missing_or_silent_microphone_is_refused_before_the_window(rig, card):
    run_spoken(rig, card, 2)
    assert (rig.finish(), "The microphone is silent" in rig.console) == (2, True)
    Path("booth.toml").write_text("microphone = 'no such one'\n", encoding="utf-8")
    run_spoken(rig, card, 2, "--booth", "booth.toml")
    assert (rig.finish(), "no microphone can be opened" in rig.console, saved_count()) == (2, True, 0)


def test_a_lost_microphone_pauses_the_run_and_its_trial_comes_again(rig, box, card):
    folder = Path(card.environment["HOME"])  # A second card, which this test can take away, lives inside the first.
    with contextlib.ExitStack() as plugged_in:
        first = plugged_in.enter_context(sound_card(folder))
        plugged_in.enter_context(contextlib.closing(Room(first, NOISE_RMS)))
        run_spoken(rig, first, 1, "--trigger", f"serial:{box.path}", *sets(experimenter_types=False))
        rig.next_stimulus()
    rig.until(lambda: PAUSE_CODE in box.codes)
    rig.turn_page("microphone-lost")
    rig.until(lambda: box.codes.count(PAUSE_CODE) == 2)
    with sound_card(folder) as second, contextlib.closing(Room(second, NOISE_RMS)) as again:
        rig.next_stimulus()
        again.say(SIX)
        assert rig.finish() == 0, rig.console
    assert [(row["interrupted"], row["unscored"], bool(row["rt_ms"])) for row in trials()] == [("1", "1", True)]


def test_the_review_by_keyboard(rig, card):
    overrides = {"problems_per_operation": 2, "practice_problems": 0, "experimenter_types": False}
    replies = iter([Reply(1, 800)] * 5 + [Reply(None, 0)])
    play("production", lambda _: next(replies), protocol="spoken", overrides=overrides)
    rows = trials()

    def review(*arguments):
        rig.start("review", "data", *arguments, **card.environment)
        rig.until(lambda: rig.window_titled("Review"), poll_s=0.1)
        rig.focus(rig.window_titled("Review"))
        time.sleep(0.5)

    def decisions():
        paths = list(Path("data").rglob("sub*_review.csv"))
        return [
            (row["trial"], row["response"], row["rt_ms"], row["spoilt"]) for path in paths for row in read_csv(path)
        ]

    review("--doubtful-first")
    rig.until(lambda: np.abs(card.so_far()[0]).max() > 0.1, poll_s=0.1)
    rig.snap("review")
    rig.press("Return", hold_s=1.2)  # Held for long enough to repeat.
    rig.press("4", "x", "Return", "BackSpace", "2", "Right", "Right", "Return", "Tab", "Return", "Escape")
    assert (rig.finish(), "3 of 6 spoken answers are reviewed" in rig.console) == (1, True)
    moved_ms = f"{float(rows[1]['rt_ms']) + 10:.2f}"
    assert decisions() == [
        ("1", rows[0]["answer"], rows[0]["rt_ms"], "0"),
        ("2", "42", moved_ms, "0"),
        ("3", rows[2]["answer"], rows[2]["rt_ms"], "1"),
    ]

    review()
    for _ in range(3):  # The last has no voice, so Enter must not accept it.
        rig.press("Return")
        time.sleep(0.5)
    rig.snap("review-no-voice")
    assert len(decisions()) == 5
    rig.press("Delete", "Return", "Escape")
    assert rig.finish() == 0
    assert analysis.load("data").summary("production")["accuracy_pct"].tolist() == pytest.approx([400 / 6])


def test_a_cedrus_box_names_its_buttons_answers_sends_triggers_and_survives_unplugging(rig, make_response_box):
    cedrus = make_response_box(Cedrus)
    port = f"cedrus:{cedrus.path}"
    quick = sets(digits=[1, 9], repeats=2, practice_trials=0, countdown_s=0, show_results=False)
    rig.run("symbolic", "--responses", port, "--trigger", port, *quick)
    rig.until(lambda: rig.picture((312, 60, 712, 140)).getextrema()[0][1] > 200, poll_s=0.2)
    rig.snap("box-left")
    for button in (4, 2, 7):
        cedrus.press(button)
        time.sleep(0.3)
    rig.until(rig.on_page)
    cedrus.press(7)

    true_ms = []
    for at, button in enumerate((4, 2, 2, 4)):
        seen_s = rig.next_stimulus()
        if at == 2:
            cedrus.unplug()
            rig.turn_page("box-lost")
            cedrus.plug_in()
            seen_s = rig.next_stimulus()
        time.sleep(0.2)
        true_ms.append(1000 * (cedrus.press(button) - seen_s))
        rig.until(lambda at=at: saved_count() > at)
    assert rig.finish() == 0, rig.console
    rows = trials()
    assert [row["response"] for row in rows] == ["smaller", "larger", "larger", "smaller"]
    assert [row["interrupted"] for row in rows] == ["0", "0", "1", "0"]
    assert {(row["response_device"], row["hardware_timed"]) for row in rows} == {("box", "1")}
    assert np.median([float(row["rt_ms"]) - one for row, one in zip(rows, true_ms, strict=True)]) == pytest.approx(
        0, abs=6
    )
    assert cedrus.codes == [int(event["trigger"]) for event in events() if event["trigger_s"]]
    assert (cedrus.pulse_ms, meta()["segments"][0]["booth"]["left_key"]) == (10, "4")


def test_the_check_saves_the_boxs_buttons_and_measures_the_microphone(rig, card, noisy_room, make_response_box):
    srbox = make_response_box(SrBox)
    booth = Path("booth.toml")
    booth.write_text(f"# Room 2\nresponses = 'srbox:{srbox.path}'\n\n[eeg]\nmains_hz = 50\n", encoding="utf-8")
    rig.start("check", "--booth", booth, program=BRIEF_CHECK, **card.environment)
    rig.until(lambda: "Keyboard timing" in rig.console, poll_s=0.1)
    for button in (1, 5):
        time.sleep(0.4)
        srbox.press(button)
    time.sleep(0.4)
    rig.press("space")
    rig.until(lambda: "Response box" in rig.console, poll_s=0.1)
    time.sleep(1)
    rig.press("space")
    rig.until(lambda: "Sound:" in rig.console, poll_s=0.1)
    while "Microphone:" not in rig.console and rig.process.poll() is None:
        time.sleep(2.5)
        noisy_room.say(vowel())
    rig.finish()
    findings = {one["name"]: one for one in json.loads(only("data", "check_*.json").read_bytes())["findings"]}
    assert booth.read_text(encoding="utf-8").splitlines()[:4] == [
        "# Room 2",
        f"responses = 'srbox:{srbox.path}'",
        'left_key = "1"',
        'right_key = "5"',
    ]
    assert findings["Response box"]["verdict"] == "pass"
    assert_printed(shown_result("response-boxes"), rig.console)
    assert "0 samples clipped" in findings["Microphone"]["measured"]
