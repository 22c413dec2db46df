"""Spoken answers from a model participant, and what a review makes of them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile

import analysis
from conditions.errors import NumboothError
from experiments.booth.model_input import Reply
from experiments.booth.simulated.display import virtual_station
from experiments.session.spoken_review import find_spoken_answers
from tests.helpers import SteppingDisplay, edit, events, only, play, read_csv, stop_after, trials, write_csv

SHORT = {"problems_per_operation": 2, "practice_problems": 1, "countdown_s": 0}
FOR_REVIEW = SHORT | {"experimenter_types": False}


def speak(overrides=SHORT, responder=lambda problem: Reply(int(problem.result), 800), **request):
    return play("production", responder, protocol="spoken", overrides=overrides, **request)


def answers(participant=None):
    return find_spoken_answers([Path("data")], participant, Path()).answers


def contents():
    return {path: path.read_bytes() for path in Path("data").rglob("*") if path.is_file()}


def summary():
    return analysis.load("data").summary("production").iloc[0]


def test_each_trial_has_both_times_its_value_and_a_recording_that_bears_the_time_out():
    speak()
    for row in trials():
        assert (row["live_rt_ms"], row["response"], row["correct"], row["unscored"]) == (
            "800.00",
            row["answer"],
            "1",
            "0",
        )
        assert float(row["rt_ms"]) == float(row["voice_rt_ms"]) == pytest.approx(800, abs=5)
        samples, rate_hz = soundfile.read(only("data/sub-P1/voice", f"*_trial-{int(row['trial']):03d}.wav"))
        loud_ms = 1000 * np.flatnonzero(np.abs(samples) > 0.05) / rate_hz - float(row["recording_lead_ms"])
        assert loud_ms[0] == pytest.approx(800, abs=1)
        assert 1000 * len(samples) / rate_hz - float(row["recording_lead_ms"]) >= loud_ms[-1] + 990
    presses = {(event["event"], event["trigger"]) for event in events() if not event["duration_s"] and event["trial"]}
    assert presses == {("response", "213"), ("response", "203"), ("experimenter", "")}


def test_answers_that_nobody_has_entered_are_not_wrong_and_their_run_counts_nowhere(cli):
    outcome = speak(FOR_REVIEW)
    speak(participant="P2", overrides=SHORT)
    assert "numbooth review` has been used to enter 6 spoken answers" in outcome.describe()
    assert {(row["response"], row["correct"], row["unscored"]) for row in read_csv(outcome.files.trials)} == {
        ("", "", "1")
    }
    assert "feedback" not in {event["event"] for event in read_csv(outcome.files.events)}
    for answer in answers("P1")[:-1]:
        answer.decide(answer.expected, answer.rt_ms, is_spoilt=False)

    assert cli("analyze", "data", "--out", "out", "--include", "other_procedure", "--by", "size")[0] == 0
    run = read_csv("out/production_summary.csv")[0]
    assert [run[name] for name in ("n_trials", "accuracy_pct", "mean_rt_ms", "timeouts")] == ["6", "", "", ""]
    assert (run["run_counts"], run["not_counted_because"], run["flags"]) == ("0", "unscored", "unscored")
    for table in Path("out").glob("production_*size*.csv"):
        assert {row["participant"] for row in read_csv(table) if row.get("accuracy_pct") and "participant" in row} <= {
            "P2"
        }
    assert "nobody has entered 1 spoken answer" in Path("out/problems.csv").read_text(encoding="utf-8")
    assert cli("analyze", "data", "--out", "out", "--include", "unscored")[0] == 2


def test_a_review_changes_no_file_can_be_taken_up_again_and_its_last_word_counts():
    speak(FOR_REVIEW)
    before = contents()
    first, second, third, *_ = answers()
    first.decide("999", 500, is_spoilt=False)
    second.decide(second.expected, 700, is_spoilt=True)
    third.decide(None, third.rt_ms, is_spoilt=False)
    assert [answer.is_reviewed for answer in answers()] == [True] * 3 + [False] * 3
    for answer, rt_ms in zip(answers()[3:], (900, 1000, 1100), strict=True):
        answer.decide(answer.expected, rt_ms, is_spoilt=False)
    assert summary()[["accuracy_pct", "mean_rt_ms", "timeouts"]].tolist() == pytest.approx([400 / 6, 1000, 1])
    first.decide(first.expected, 600, is_spoilt=False)
    assert summary()[["accuracy_pct", "mean_rt_ms"]].tolist() == pytest.approx([500 / 6, 900])
    assert analysis.load("data").problems.empty
    assert contents().items() >= before.items()
    with pytest.raises(NumboothError, match="'5x' is not a number"):
        first.decide("5x", 600, is_spoilt=False)


def test_a_review_counts_beside_any_copy_or_saved_by_excel_and_a_damaged_one_keeps_its_run_out():
    speak()
    shutil.copytree("data/sub-P1", "data/backup/sub-P1")
    decided = find_spoken_answers([Path("data/sub-P1")], None, None).answers[0]
    decided.decide("999", 812.5, is_spoilt=False)
    assert summary()["accuracy_pct"] == pytest.approx(500 / 6)
    review = only("data", "*_review.csv")
    pd.read_csv(review).to_csv(review, sep=";", decimal=",", encoding="utf-8-sig", index=False)
    assert summary()["accuracy_pct"] == pytest.approx(500 / 6)
    edit(review, "999", "nine")
    assert summary()["not_counted_because"] == "unscored"
    assert "'nine' is not a number" in analysis.load("data").problems.query("severity == 'error'")["message"].item()


def test_silence_is_wrong_only_once_someone_has_said_so():
    replies = [Reply(None, 0), Reply(7, 10_500)]
    for participant, overrides in (("P1", SHORT), ("P2", FOR_REVIEW)):
        turns = iter(replies * 4)
        rows = read_csv(speak(overrides, lambda _, turns=turns: next(turns), participant=participant).files.trials)
        assert {(row["rt_ms"], row["onset_doubtful"], row["correct"]) for row in rows} == {
            ("", "1", "0" if overrides is SHORT else "")
        }


def test_escape_while_the_experimenter_types_keeps_the_answer_for_the_review():
    def escape(display, picture):
        station.listener.stop_asked |= any("Experimenter" in getattr(one, "text", "") for one in picture)

    station = virtual_station(SteppingDisplay(on_flip=escape))
    assert not speak(station=station).complete
    assert [(row["unscored"], row["live_rt_ms"]) for row in trials()] == [("1", "800.00")]
    assert only("data", "*.wav")


def test_escape_at_the_question_on_the_strategy_keeps_the_answer():
    def escape(display, picture):
        station.listener.stop_asked |= any("How did you" in getattr(one, "text", "") for one in picture)

    station = virtual_station(SteppingDisplay(on_flip=escape))
    assert not speak(SHORT | {"strategies": True}, responder=None, station=station).complete
    assert [(row["unscored"], row["strategy"]) for row in trials()] == [("0", "")]


def test_a_review_that_was_sorted_and_given_notes_in_a_spreadsheet_keeps_its_meaning_and_the_notes():
    speak()
    first, second, third, *_ = answers()
    first.decide(first.expected, 700, is_spoilt=False)
    second.decide(second.expected, 700, is_spoilt=False)
    first.decide("999", 700, is_spoilt=False)
    review = only("data", "*_review.csv")
    pd.read_csv(review)[::-1].assign(note="mumbled").to_csv(review, sep=";", decimal=",", index=False)
    third.decide(third.expected, 712.5, is_spoilt=False)
    assert summary()["accuracy_pct"] == pytest.approx(500 / 6)
    assert [answer.rt_ms for answer in answers()[:3]] == [700, 700, 712.5]
    assert [row["note"] for row in read_csv(review, ";")] == ["mumbled", "mumbled", ""]


def test_a_resumed_run_overwrites_no_recording():
    files = speak(station=stop_after(virtual_station(), 3)).files
    orphan = files.recording(4, segment=1)
    orphan.write_bytes(b"killed before its row was written")
    assert speak(resume=True).complete
    assert orphan.read_bytes().startswith(b"killed")
    assert [answer.recording.name.partition("_trial-")[2] for answer in answers()[1:3]] == [
        "003.wav",
        "004_segment-2.wav",
    ]


def test_recordings_follow_a_rename_stay_out_of_an_export_and_go_with_a_deletion(cli):
    speak(FOR_REVIEW)
    for answer in answers():
        answer.decide(answer.expected, 750, is_spoilt=False)
    assert cli("participant", "rename", "data", "P1", "P7")[0] == 0
    assert not [path for path in contents() if "P1" in str(path)]
    assert [answer.is_reviewed for answer in answers("P7")] == [True] * 6

    assert cli("bids", "data", "--out", "bids")[0] == 0
    assert not [path for path in Path("bids").rglob("*") if path.is_file() and b"WAVEfmt" in path.read_bytes()]
    assert analysis.load("bids").summary("production")[["accuracy_pct", "mean_rt_ms"]].iloc[0].tolist() == [100, 750]

    assert cli("participant", "withdraw", "data", "P7")[0] == 0
    assert "the participant withdrew" in cli("review", "data")[1]
    assert cli("participant", "withdraw", "data", "P7", "--delete-data", "--yes")[0] == 0
    assert not [path for path in Path("data").rglob("*") if path.suffix == ".wav" or "review" in path.name]


@pytest.mark.parametrize("until_response", [True, False])
def test_subitizing_is_answered_aloud_with_no_keypad(until_response):
    display = SteppingDisplay()
    overrides = {"trials_per_value": 1, "practice_trials": 1, "until_response": until_response}
    responder = lambda flash: Reply(flash.quantity.value, 600)  # noqa: E731
    play("subitizing", responder, station=virtual_station(display), protocol="spoken", overrides=overrides)
    assert {(row["correct"], row["live_rt_ms"], row["onset_doubtful"]) for row in trials()} == {("1", "600.00", "0")}
    assert {getattr(one, "label", "") for _, picture, _ in display.frames for one in picture} == {"", "Continue"}


def test_a_labs_own_task_takes_spoken_words_and_is_told_what_it_lacks(cli):
    assert cli("init", ".")[0] == cli("new-task", "parity")[0] == 0
    script, design = Path("tasks/parity/procedure.py"), Path("tasks/parity/design.py")
    edit(script, "choices=choices", 'choices=booth.layout.spoken(str, characters="dnoev", experimenter_types=False)')
    simulate = ("simulate", "parity", "--participants", 1, "--protocol", "demo", "--out")
    assert "give the Task `uses_microphone`" in cli(*simulate, "failed")[1]
    edit(script, "    model=model,", "    model=model,\n    uses_microphone=lambda settings: True,")
    assert "must be based on SpokenTrial" in cli(*simulate, "failed")[1]
    edit(design, "import Trial", "import SpokenTrial")
    edit(design, "(Trial)", "(SpokenTrial)")
    assert cli(*simulate, "data") == (0, "")
    assert analysis.load("data").summary("parity")["accuracy_pct"].isna().all()
    for answer in answers():
        answer.decide(answer.expected, answer.rt_ms, is_spoilt=False)
    assert analysis.load("data").summary("parity")["accuracy_pct"].tolist() == [100]


def test_a_doubtful_onset_counts_across_people_only_once_it_is_checked():
    path = speak().files.trials
    rows = read_csv(path)
    rows[-1] |= {"onset_doubtful": "1", "rt_ms": "2600"}
    write_csv(path, [row if row is rows[-1] else row | {"rt_ms": "800"} for row in rows])

    def group_mean(**options):
        return analysis.load("data", **options).groups().set_index("score").loc["mean_rt_ms", "mean"]

    with_it = (5 * 800 + 2600) / 6
    assert (summary()["mean_rt_ms"], "doubtful_onset" in summary()["flags"]) == (with_it, True)
    assert (group_mean(), group_mean(include=["doubtful_onset"])) == (800, with_it)
    last = rows[-1]
    decision = {
        "run_id": last["run_id"],
        "trial": last["trial"],
        "response": last["response"],
        "rt_ms": 2600,
        "spoilt": 0,
    }
    write_csv(str(path).replace("_trials", "_review"), [decision | {"reviewed_at": "2026-01-01T10:00:00+00:00"}])
    assert (group_mean(), "doubtful_onset" in (summary()["flags"] or "")) == (with_it, False)
