"""The twists that need no code: words, pictures, decimals, lists for dots and mental arithmetic, and the keypad."""

import shutil
from pathlib import Path

import pytest

import analysis
from conditions.errors import NumboothError
from experiments.booth.model_input import Reply
from experiments.booth.screens import Button, Figure, Picture, Text
from experiments.booth.simulated.display import VirtualDisplay, virtual_station
from tests.helpers import ROOT, blocks, events, meta, play, read_csv, stop_after, trials

IN_ORDER = {"shuffle_conditions": False}


class Seen(VirtualDisplay):
    """Keeps each distinct screen."""

    def __init__(self):
        super().__init__()
        self.screens = []

    def flip(self, picture, time_left=1.0):
        if picture not in self.screens[-1:]:
            self.screens.append(picture)
        return super().flip(picture, time_left)

    def stimuli(self, size):
        """Each screen's texts of this size and its pictures, from left to right."""
        lines = []
        for screen in self.screens:
            parts = [one for one in screen if isinstance(one, Picture) or (isinstance(one, Text) and one.size == size)]
            parts.sort(key=lambda one: one.x)
            lines.append([one.file.path.name if isinstance(one, Picture) else one.text for one in parts])
        return [line for line in lines if line]


def run_list(task, text, responder=None, language=None, **overrides):
    shutil.copytree(ROOT / "conditions/symbolic/fingers", "fingers", dirs_exist_ok=True)
    Path("list.csv").write_text(text, encoding="utf-8")
    seen = Seen()
    outcome = play(
        task,
        responder,
        conditions=Path("list.csv"),
        station=virtual_station(seen),
        language=language,
        overrides=IN_ORDER | overrides,
    )
    assert (outcome.complete, outcome.error) == (True, None)
    return seen


def cells(*names):
    return [tuple(row[name] for name in names) for row in trials() if row["phase"] == "test"]


def test_the_manuals_words_pictures_and_fractions_are_shown_and_scored_by_their_values():
    (table,) = [one for one in blocks(ROOT / "docs/guides/own-trials.md", "csv") if "operand1_text" in one]
    seen = run_list("arithmetic", table, lambda _: Reply("T", 900), practice_problems=0)
    assert seen.stimuli(0.08) == [["three plus", "4.png", "= seven"], ["1/2 + (−0.25) = 1/4"]]
    assert cells("answer", "correct", "operand1_text") == [("7", "1", "three"), ("0.250000", "1", "1/2")]
    results = analysis.load("data")
    assert (results.problems.empty, results.summary("arithmetic")["accuracy_pct"][0]) == (True, 100)


def test_part_by_part_each_part_has_its_own_look():
    table = "operation,operand1,operand2,shown,operand1_picture,shown_text\nmultiplication,3,2,6,fingers\\3.png,six\n"
    seen = run_list("arithmetic", table, practice_problems=0, sequential=True)
    assert seen.stimuli(0.08) == [["3.png"], ["×"], ["2"], ["six"]]


DECIMALS = """operation,operand1,operand2,shown
addition,0.1,0.2,0.3
multiplication,1.1,1.1,1.21
division,7,2,3.5
subtraction,5,-3,2
addition,-8,-9,-17
multiplication,0.5,0.25,0.15
"""


@pytest.mark.parametrize("text", [DECIMALS, DECIMALS.replace(",", ";").replace(".", ",")], ids=["point", "comma"])
def test_decimals_and_negative_numbers_are_exact(text, cli):
    seen = run_list("arithmetic", text, lambda _: Reply("T", 900), "de", practice_problems=0)
    assert [line[0] for line in seen.stimuli(0.08)][::3] == ["0,1 + 0,2 = 0,3", "5 − (−3) = 2"]
    assert [one for (one,) in cells("correct")] == list("111010")
    assert [one for (one,) in cells("size")] == ["small"] * 4 + ["large", "small"]
    assert [int(one["trigger"]) for one in events() if one["event"] == "stimulus"] == [20, 60, 80, 46, 30, 61]
    scored = analysis.load("data")
    assert scored.problems.empty
    assert scored.trials("arithmetic")["offset"].tolist() == [0, 0, 0, -6, 0, 0.025]
    assert cli("analyze", "data", "--out", "out")[0] == cli("bids", "data", "--out", "bids")[0] == 0
    assert analysis.load("bids").summary("arithmetic")["accuracy_pct"][0] == pytest.approx(400 / 6)


def test_a_run_with_decimals_and_pictures_resumes():
    Path("list.csv").write_text("reference,number,number_picture\n" + "0.125,3,f/3.png\n-1.5,-2,\n" * 3, "utf-8")
    shutil.copytree(ROOT / "conditions/symbolic/fingers", "f")
    overrides = IN_ORDER | {"practice_trials": 0}
    play("symbolic", conditions=Path("list.csv"), overrides=overrides, station=stop_after(virtual_station(), 3))
    shutil.copy("f/4.png", "f/3.png")
    with pytest.raises(NumboothError, match=r"the picture f/3\.png has changed"):
        play("symbolic", resume=True)
    shutil.copy(ROOT / "conditions/symbolic/fingers/3.png", "f")
    assert play("symbolic", resume=True).complete
    assert analysis.load("data").trials("symbolic")["distance"].tolist() == [2.875, 0.5] * 3


def test_pairs_show_their_words_in_practice_too_and_the_distance_effect_uses_the_values():
    table = "reference,number,reference_text,number_text\n0.5,0.7,0.50,\n-2,-3,,minus three\n2,9,two,nine\n"
    seen = run_list("symbolic", table, lambda pair: Reply(pair.hand, 900 - 20 * pair.distance), practice_trials=2)
    assert seen.stimuli(0.08)[-3:] == [["0.50", "0.7"], ["−2", "minus three"], ["two", "nine"]]
    assert all(line in seen.stimuli(0.08)[-3:] for line in seen.stimuli(0.08))
    assert all(row["reference_text"] or row["number_text"] for row in trials())
    assert cells("hand", "correct") == [("R", "1"), ("L", "1"), ("R", "1")]
    assert analysis.load("data").summary("symbolic")["distance_slope_ms"][0] == pytest.approx(-20, abs=0.2)


def test_single_numbers_can_be_judged_against_a_fraction():
    table = "number,number_text\n0.25,1/4\n0.75,3/4\n"
    seen = run_list(
        "symbolic", table, lambda one: Reply(one.hand, 600), against_reference=True, reference=0.5, practice_trials=0
    )
    assert seen.stimuli(0.08) == [["1/4"], ["3/4"]] * 2
    assert cells("response") == [("smaller",), ("larger",)] * 2


EQUATION = "operation,operand1,operand2,shown,shown_text,shown_picture\naddition,1,1,2,,\n"
PAIR = "n_left,n_right,area_left,area_right,hull_left,hull_right\n8,16,,,,\n"
PROBLEM = "operation,operand1,operand2\naddition,1,1\n"


@pytest.mark.parametrize(
    ("task", "text", "said"),
    [
        ("arithmetic", EQUATION + "addition,1,2,3,,fingers/3.pgn", r"no picture .*3\.pgn\. Did you mean 3\.png\?$"),
        ("arithmetic", EQUATION + "addition,1,2,3,,list.csv", "not a whole PNG or JPEG"),
        ("arithmetic", EQUATION + "addition,1,2,3,three,fingers/3.png", "both shown_text and shown_picture"),
        ("arithmetic", EQUATION + "addition,1,2,3,三,", "lacks the character '三'"),
        ("arithmetic", EQUATION + "addition,0.333333,0.333333,0.666667,,", "whole numbers of thirds"),
        ("arithmetic", EQUATION + "division,1,3,0.33,,", "more than 6 decimals"),
        ("arithmetic", EQUATION + "division,7,2,3,,", "no whole result"),
        ("dots", PAIR + "9,9,,,,", "neither has more"),
        ("dots", PAIR + "9,101,,,,", "at most 100 dots"),
        ("dots", PAIR + "9,12,0.05,,,", "or none of them"),
        ("dots", PAIR + "9,12,0.3,0.05,0.31,0.3", "cannot be laid out"),
        ("fluency", PROBLEM + "subtraction,3,5", "its answer is -2"),
        ("fluency", PROBLEM + "division,7,2", "its answer is 3.5"),
        ("fluency", PROBLEM + "division,7,0", "divides by zero"),
    ],
)
def test_a_row_that_cannot_be_shown_is_named_before_the_run(task, text, said):
    with pytest.raises(NumboothError, match=r"list\.csv cannot be used\. Row 3: .*" + said):
        run_list(task, text + "\n")
    assert not Path("data").exists()


def test_dots_have_the_listed_numbers_and_any_listed_areas():
    seen = run_list("dots", PAIR + "100,17,,,,\n20,10,0.04,0.08,0.4,0.35\n", practice_trials=0)
    arrays = [[one.drawing for one in screen if isinstance(one, Figure) and one.size > 0.5] for screen in seen.screens]
    assert [[len(array.marks()) for array in pair] for pair in arrays if pair] == [[8, 16], [100, 17], [20, 10]]
    assert cells("area_left", "area_right", "hull_left", "hull_right")[2] == (
        "0.040000",
        "0.080000",
        "0.400000",
        "0.350000",
    )


def test_each_block_of_problems_is_a_timed_round_that_begins_again_at_its_end(cli):
    table = "phase,block,operation,operand1,operand2,kind\npractice,,addition,1,1,p\n"
    table += "test,1,addition,12,30,a\ntest,1,subtraction,9,9,b\ntest,2,multiplication,120,11,c\n"
    run_list("fluency", table, lambda problem: Reply(problem.answer, 1000), limit_s=7)
    assert [row["kind"] for row in trials()] == ["p", *"ababa", *"cccc"]
    assert [row["response"] for row in trials()][:8] == ["2", "42", "0", "42", "0", "", "1320", "1320"]
    assert analysis.load("data").summary("fluency")["correct_per_min"][0] == pytest.approx(60 * 7 / 14)
    assert cli("analyze", "data", "--out", "out")[0] == 0
    assert "problems listed in list.csv" in Path("out/report.html").read_text(encoding="utf-8")


def test_mental_arithmetic_from_its_example_resumes_with_a_fresh_round():
    example = ROOT / "conditions/fluency/example.csv"
    play("fluency", conditions=example, station=stop_after(virtual_station(), 5))
    assert play("fluency", resume=True).complete
    listed = {(row["operand1"], row["operand2"], row["carry"]) for row in read_csv(example)}
    assert set(cells("operand1", "operand2", "carry")) <= listed
    assert [row["block"] for row in trials()][:6] == list("001112")
    assert meta()["conditions_design"]["test_rows"] == 60


def digit_keys(screen):
    return [one for one in screen if isinstance(one, Button) and one.label.isdigit()]


@pytest.mark.parametrize("task", ["subitizing", "relational", "digitspan", "fluency"])
@pytest.mark.parametrize("keypad", [True, False])
def test_the_keypad_can_be_switched_off(task, keypad):
    seen = Seen()
    assert play(task, protocol="demo", station=virtual_station(seen), overrides={"keypad": keypad}).complete
    assert any(map(digit_keys, seen.screens)) == keypad


@pytest.mark.parametrize("protocol", ["standard", "assessment"])
def test_subitizing_by_touch_never_has_the_keypad_beside_the_dots(protocol):
    seen = Seen()
    tapping = lambda flash: Reply(flash.quantity.value, 1500, click=True)  # noqa: E731
    assert play("subitizing", tapping, protocol=protocol, station=virtual_station(seen)).complete
    with_keypad = [screen for screen in seen.screens if digit_keys(screen)]
    assert len(with_keypad) >= len(trials())
    assert not [one for screen in with_keypad for one in screen if isinstance(one, Figure)]
    assert {(row["correct"], round(float(row["rt_ms"]), -1)) for row in trials()} == {("1", 1500)}
