"""The number check's procedures on the virtual display: children, practice, result screens and the study."""

import itertools
from pathlib import Path

import pytest
from scipy.stats import norm

import analysis
from conditions.dots.arrays import DotArray
from experiments.booth.model_input import Reply
from experiments.booth.screens import Button, Figure, Text
from experiments.booth.simulated.display import virtual_station
from experiments.support.dots import told_from_100
from tests.helpers import SteppingDisplay, events, play, read_csv, stop_after, trials, tries

CHECK = ("dots", "symbolic", "numberline", "arithmetic")


def answer(about, rightly):
    if hasattr(about, "target"):
        return Reply(about.target if rightly else 50, 900, click=True)
    if hasattr(about, "off_by"):
        return Reply("T" if (about.off_by == 0) == rightly else "F", 900)
    left, right = (about.left.count, about.right.count) if hasattr(about, "left") else (about.reference, about.number)
    return Reply("R" if (right > left) == rightly else "L", 900)


def texts(picture):
    return [one.text for one in picture if isinstance(one, Text)]


def result_screen(task, responder=None, **request):
    display = SteppingDisplay()
    assert play(task, responder, station=virtual_station(display), **request).error is None
    return " | ".join(texts(display.frames[-2][1]))


@pytest.mark.parametrize("task", tries(CHECK[::2], CHECK))
@pytest.mark.parametrize(("failed", "rounds"), [(0, 1), (1, 2), (9, 3)])
def test_a_childs_practice_repeats_until_passed_three_rounds_at_most_even_across_a_break(task, failed, rounds):
    size = 2 if task == "numberline" else 4

    def child(about):
        return answer(about, rightly=len(trials()) >= failed * size)

    assert not play(task, child, protocol="child", station=stop_after(virtual_station(), size + 1)).complete
    assert play(task, child, resume=True).complete
    phases = [(phase, len(list(rows))) for phase, rows in itertools.groupby(row["phase"] for row in trials())]
    tests = {"dots": 48, "symbolic": 36, "numberline": 20, "arithmetic": 32}[task]
    assert phases == [("practice", rounds * size), ("test", tests)]


@pytest.mark.parametrize(("slips", "rounds"), [(1, 1), (2, 2)])
def test_three_of_four_pass_the_practice(slips, rounds):
    play("dots", lambda about: answer(about, rightly=len(trials()) >= slips), protocol="child")
    assert sum(row["phase"] == "practice" for row in trials()) == 4 * rounds


@pytest.mark.parametrize("task", CHECK)
def test_a_child_gets_a_picture_large_buttons_rests_and_no_scores(task):
    display = SteppingDisplay()
    play(task, protocol="child", language="de", station=virtual_station(display))
    pictures = [picture for _, picture, _ in display.frames]
    shown = {text for picture in pictures for text in texts(picture)}
    first = next(picture for picture in pictures if len(picture) > 1)
    assert len(first) >= 8  # A page of text alone has four elements.
    assert {"Zeit für eine Pause", "Geschafft. Danke dir!"} <= shown
    assert not [text for text in shown if " Sie" in text or "%" in text or "Ihre" in text]
    onset = next(round(float(event["onset_s"]) * 60) for event in events() if event["event"] == "stimulus")
    buttons = [
        one
        for time_s, picture, _ in display.frames
        if round(time_s * 60) == onset
        for one in picture
        if isinstance(one, Button)
    ]
    assert min(min(one.width, one.height) for one in buttons) >= 0.18


def test_a_childs_arithmetic_has_no_bands():
    play("arithmetic", protocol="child")
    score = analysis.load("data").summary("arithmetic").iloc[0]
    assert score.filter(regex="band|headline").isna().all()
    assert score[["size_effect_ms", "accuracy_pct"]].notna().all()


def test_a_dots_row_rebuilds_its_picture():
    display = SteppingDisplay()
    play("dots", protocol="demo", station=virtual_station(display))
    drawn = [
        one.drawing for _, picture, _ in display.frames for one in picture if isinstance(one, Figure) and one.size > 0.5
    ]
    rebuilt = [
        DotArray(
            int(row[f"n_{side}"]), float(row[f"area_{side}"]), float(row[f"hull_{side}"]), int(row["drawing_seed"]) + at
        )
        for row in trials()
        for at, side in enumerate(("left", "right"))
    ]
    assert list(dict.fromkeys(drawn)) == rebuilt


def test_the_number_told_from_100_is_right_three_times_in_four():
    for w in (0.1, 0.2, 0.6):
        more = told_from_100(w)
        assert norm.cdf((more - 100) / w / (more**2 + 100**2) ** 0.5) == pytest.approx(0.75, abs=0.015)


@pytest.mark.parametrize(("rightly", "said"), [(True, "You made no mistakes"), (False, "no better than guesses")])
def test_the_dots_screen_says_why_it_has_no_limit(rightly, said):
    assert said in result_screen("dots", lambda about: answer(about, rightly), protocol="demo")


def test_a_resumed_second_snarc_block_begins_with_the_whole_instructions_and_its_own_keys():
    quick = {"repeats": 1, "practice_trials": 2}
    play("symbolic", protocol="snarc", overrides=quick, station=stop_after(virtual_station(), 11))
    display = SteppingDisplay()
    play("symbolic", resume=True, station=virtual_station(display))
    first = next(texts(picture) for _, picture, _ in display.frames if len(picture) > 1)
    assert "smaller or larger than 5" in first[1]
    assert "Press F for Larger and J for Smaller." in first[1]
    assert [(row["block"], row["larger_hand"]) for row in trials()] == [("1", "R")] * 10 + [("2", "L")] * 10


def test_the_assessment_has_practice_in_new_study_folders_only(cli):
    cli("simulate", "subitizing", "--protocol", "assessment", "--participants", 1, "--seed", 1, "--out", "plain")
    cli("init", ".")
    cli("simulate", "subitizing", "--protocol", "assessment", "--participants", 1, "--seed", 1)
    plain, practised = trials("plain"), trials()
    assert [row["phase"] for row in plain] == ["test"] * 108
    assert [row["phase"] for row in practised] == ["practice"] * 6 + ["test"] * 108
    assert [row["value"] for row in practised[6:]] == [row["value"] for row in plain]
    assert len({row["value"] for row in practised[:6]}) == 6


def test_subitizing_practice_changes_no_exposure_and_resumes():
    settings = {"practice_trials": 4, "trials": 2}
    play(
        "subitizing",
        lambda flash: Reply(flash.quantity.value, 300),
        overrides=settings,
        station=stop_after(virtual_station(), 2),
    )
    play("subitizing", resume=True)
    assert [(row["phase"], row["exposure_ms"]) for row in trials()[:5]] == [("practice", "750")] * 4 + [("test", "750")]


def test_a_single_run_suggests_a_task_not_yet_done_unless_told_not_to_or_in_a_study():
    assert "“Which number is larger?” (symbolic)" in result_screen("dots", protocol="demo")
    play("symbolic", protocol="demo")
    assert "(symbolic)" in result_screen("dots", protocol="demo")
    play("symbolic", protocol="battery")
    assert "(numberline)" in result_screen("dots", protocol="demo")
    assert "another task" not in result_screen("dots", protocol="demo", overrides={"suggest_next": False})
    assert "another task" not in result_screen("dots", protocol="demo", participant="P2", step="first", arm="a")
    assert "another task" not in result_screen("dots", protocol="demo", participant="P2")


@pytest.mark.parametrize("task", ["subitizing", "relational"])
def test_a_control_participant_is_shown_no_level(task):
    for adaptive in (True, False):
        display = SteppingDisplay()
        play(task, station=virtual_station(display), overrides={"adaptive": adaptive, "trials": 4})
        shown = " ".join({text for _, picture, _ in display.frames for text in texts(picture)})
        assert ("level" in shown.lower()) == adaptive


@pytest.mark.parametrize(("remembers", "said"), [(True, "may be higher"), (False, "says little about your memory")])
def test_only_a_good_span_score_is_said_to_be_flattered(remembers, said):
    def reply(about):
        return Reply(about.letters if remembers else "", 900) if hasattr(about, "letters") else Reply(None, 0)

    assert said in result_screen("ospan", reply, protocol="demo")


def test_a_layer_3_question_names_the_answers_that_it_means():
    display = SteppingDisplay()
    play("relational", station=virtual_station(display), overrides={"trials": 15, "tutorial": False})
    heads = {tuple(texts(picture)[:2]) for _, picture, _ in display.frames}
    assert {("Meta³", "Last two Meta² answers: "), ("Meta²", "Last two Calc answers: ")} <= heads


def test_the_check_template_rehearses_in_order_in_about_a_quarter_of_an_hour(cli):
    assert cli("init", ".", "--template", "chek") == (2, "There is no template 'chek'. Did you mean 'check'?\n")
    assert cli("init", ".", "--template", "check")[0] == 0
    assert cli("study", "study.toml", "--simulate", 1, "--out", "data") == (0, "")
    firsts = sorted(
        (read_csv(path)[0] for path in Path("data").rglob("*_trials.csv")), key=lambda row: row["started_at"]
    )
    assert [(row["task"], row["protocol"]) for row in firsts] == [(task, "battery") for task in CHECK]
    minutes = sum(float(read_csv(path)[-1]["onset_s"]) for path in Path("data").rglob("*_events.csv")) / 60
    print(f"{minutes:.1f} minutes without reading and rests")
    assert 5 < minutes < 15
