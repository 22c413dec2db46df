"""A conditions file as the design, in each task that takes one."""

import itertools
import json
import shutil
from collections import Counter
from pathlib import Path
from random import Random

import openpyxl
import pytest

import analysis
from conditions.errors import NumboothError
from conditions.ordering import limited_order
from experiments.booth.simulated.display import virtual_station
from experiments.operator_screens.start_options import StartOptions
from tests.helpers import ROOT, edit, events, meta, only, play, read_csv, sets, stop_after, trials, tries, write_csv
from tests.release.frozen import RELEASE

OWN = {
    "arithmetic": lambda at: {"operation": "addition", "operand1": at + 1, "operand2": 2, "shown": at + 3 + at % 2},
    "symbolic": lambda at: {"number": 100 + at, "reference": 50 + 100 * (at % 2)},
    "dots": lambda at: {"n_left": 10 + at, "n_right": (8, 30)[at % 3 == 0]},
    "numberline": lambda at: {"target": 10 * at + 5},
    "ospan": lambda at: {"problem": f"({at + 2} * 2) + 1", "shown": 2 * at + 5 + at % 2},
}
TIMING = {
    "arithmetic": ("fixation_ms", "fixation", -1),
    "symbolic": ("fixation_ms", "fixation", -1),
    "dots": ("exposure_ms", "stimulus", -1),
    "numberline": ("blank_ms", "blank", -1),
    "ospan": ("letter_ms", "stimulus", -1),
}
SETTINGS = {"ospan": {"set_sizes": [3, 3]}}


def design(task, **changes):
    """Two practice rows, and blocks 5 and 2 in turn."""
    rows = [
        OWN[task](at)
        | {"Item ID": f"i{at}", "Phase": "test" if at > 1 else "Practice", "block": (5, 2)[at % 2] if at > 1 else ""}
        | {"trigger": 60 + at, "kind of": "abc"[at % 3], "correct": "-3", TIMING[task][0]: 900 if at == 7 else ""}
        for at in range(14)
    ]
    return write_csv("own.csv", [row | changes for row in rows])


def run(task, path, **overrides):
    return play(task, conditions=path, overrides=SETTINGS.get(task, {}) | overrides)


def longest_run(values):
    return max(len(list(group)) for _, group in itertools.groupby(values))


@pytest.mark.parametrize("task", OWN)
def test_blocks_practice_codes_timings_and_the_labs_columns(task, cli):
    assert run(task, design(task)).complete
    rows, log = [row for row in trials() if row["item_id"]], events()
    numbers = [int(row["item_id"][1:]) for row in rows]
    assert [sorted(numbers[:2]), sorted(numbers[2:8]), sorted(numbers[8:])] == [
        [0, 1],
        [3, 5, 7, 9, 11, 13],
        [2, 4, 6, 8, 10, 12],
    ]
    assert sorted(numbers[2:8]) != numbers[2:8]
    assert [(row["phase"], row["block"]) for row in rows[2:]] == [("test", "2")] * 6 + [("test", "5")] * 6
    assert [(row["kind_of"], row["lab_correct"]) for row in rows] == [("abc"[at % 3], "-3") for at in numbers]
    of_trial = {row["trial"]: [event for event in log if event["trial"] == row["trial"]] for row in rows}
    stimuli = [next(event for event in of_trial[row["trial"]] if event["event"] == "stimulus") for row in rows]
    assert [int(event["trigger"]) for event in stimuli] == [60 + at for at in numbers]
    (rest,) = (float(event["onset_s"]) for event in log if event["event"] == "rest")
    assert float(rows[7]["onset_s"]) < rest < float(rows[8]["onset_s"])
    _, screen, which = TIMING[task]
    frames = [[one for one in own if one["event"] == screen][which]["frames_shown"] for own in of_trial.values()]
    assert [at for at, shown in zip(numbers, frames, strict=True) if shown == "54"] == [7]
    codes = meta()["trigger_codes"]
    assert (codes["stimulus/67"], codes["practice/stimulus/60"], len(set(codes.values()))) == (67, 60, len(codes))

    assert only("data", "*_conditions.csv").read_bytes() == Path("own.csv").read_bytes()
    assert cli("analyze", "data", "--out", "out")[0] == cli("bids", "data", "--out", "bids")[0] == 0
    assert read_csv("out/problems.csv") == []
    assert "12 test rows in 2 blocks" in Path("out/report.html").read_text(encoding="utf-8")
    for table in (read_csv(f"out/{task}_trials.csv"), read_csv(only("bids/sub-P1", "*_events.tsv"), "\t")):
        assert [row["item_id"] for row in table if row["item_id"].startswith("i")] == [row["item_id"] for row in rows]
    shared, own = read_csv(only("bids", "*_conditions.csv")), read_csv("own.csv")
    assert [list(row.values()) for row in shared] == [list(row.values()) for row in own]


@pytest.mark.parametrize("task", OWN)
def test_a_stopped_run_goes_on_from_its_own_copy(task):
    path, overrides = design(task), SETTINGS.get(task, {})
    play(task, conditions=path, overrides=overrides, out="whole")
    play(task, conditions=path, overrides=overrides, station=stop_after(virtual_station(), 9))
    path.unlink()
    assert play(task, resume=True).complete
    whole, broken = ([row["item_id"] for row in trials(folder)] for folder in ("whole", "data"))
    # A span set that was cut short is given again.
    assert set(broken) == set(whole) if task == "ospan" else broken == whole


@pytest.mark.parametrize("task", OWN)
def test_repetitions_and_a_limit_on_runs(task):
    more = {"set_sizes": [6, 6, 6]} if task == "ospan" else {}
    run(task, design(task), repetitions=3, max_in_a_row_by={"Kind of": 1}, **more)
    rows = [row for row in trials() if row["item_id"] and row["phase"] == "test"]
    assert set(Counter(row["item_id"] for row in rows).values()) == {3}
    assert [longest_run(row["kind_of"] for row in part) for part in (rows[:18], rows[18:])] == [1, 1]


@pytest.mark.parametrize("task", OWN)
def test_the_files_own_order_and_named_blocks(task):
    rows = read_csv(design(task))
    write_csv("own.csv", [row | {"block": {"5": "Hard", "2": "easy", "": ""}[row["block"]]} for row in rows])
    run(task, Path("own.csv"), shuffle_conditions=False)
    rows = [row for row in trials() if row["item_id"]][2:]
    assert [row["item_id"] for row in rows] == [f"i{at}" for at in (*range(2, 14, 2), *range(3, 14, 2))]
    # Dot comparison saves no block number, so the block's name keeps its own heading.
    name = "block" if task == "dots" else "lab_block"
    assert [row[name] for row in rows] == ["Hard"] * 6 + ["easy"] * 6
    assert task == "dots" or [row["block"] for row in rows] == ["1"] * 6 + ["2"] * 6


def test_tight_limits_are_met_whenever_counting_allows():
    for seed in range(tries(100, 300)):
        rng = Random(seed)
        most, items = rng.randint(1, 3), [level for level in "abc" for _ in range(rng.randint(1, 25))]
        commonest = max(Counter(items).values())
        order = limited_order(items, [(str, most)], rng, foresight=True)
        assert bool(order) == (commonest <= most * (len(items) - commonest + 1))
        assert not order or (longest_run(order) <= most and Counter(order) == Counter(items))


def test_the_operator_is_told_what_steers_what_is_carried_and_what_is_overruled(cli):
    rows = [row | {"deadline": 1, "part_ms": 5} for row in read_csv(design("arithmetic"))]
    rows[3] |= {"kind of": "A", "trigger": 60}
    arguments = ("--conditions", write_csv("own.csv", rows), *sets(blocks=3, distances=[1, 2, 5]))
    status, said = cli("simulate", "arithmetic", "--participants", 1, *arguments)
    assert (status, said.splitlines()) == (
        0,
        [
            "own.csv has 12 test rows in 2 blocks (2, 5), and 2 practice rows. Columns that change the run: operation, "
            "operand1, operand2, shown, phase, block, trigger, fixation_ms. Columns that are only saved: item_id, "
            "kind_of, correct (as lab_correct), deadline, part_ms.",
            "The file overrules distances = [1, 2, 5], blocks = 3, practice_problems = 6, fixation_ms = 500 "
            "(in 1 row).",
            "kind_of has both 'A' and 'a', which count as two values.",
            "deadline changes nothing. If it should, call it deadline_ms.",
            "part_ms is a setting, but in this run a row cannot change it.",
            "Practice and test rows share the trigger 60, so choose epochs by phase as well.",
        ],
    )


def test_a_list_too_lopsided_for_the_tasks_own_limit_is_shuffled_and_said_to_be(cli):
    path = write_csv("own.csv", [OWN["arithmetic"](at) for at in (0, *range(1, 30, 2))])
    status, said = cli("simulate", "arithmetic", "--participants", 1, "--conditions", path)
    assert (status, "too many trials of one kind" in said, len(trials())) == (0, True, 22)


def test_the_start_screen_has_the_briefing(cli):
    cli("init", ".", "--template", "erp")
    assert "Columns that are only saved: item, relatedness" in StartOptions(Path()).briefing()[0]
    edit("lists/relatedness.csv", ",81\n", ",250\n")
    assert "250 is reserved for run_start" in StartOptions(Path()).briefing()[0]


@pytest.mark.parametrize(
    ("task", "cells", "overrides", "message"),
    [
        ("arithmetic", {"trigger": 201}, {}, "Row 2: the trigger 201 is reserved for response/correct.*free: 1 to 199"),
        ("arithmetic", {"trigger": 0}, {}, "0 is out of range"),
        ("arithmetic", {"trigger": 255}, {}, "255 is out of range"),
        ("arithmetic", {"trigger": "S 11"}, {}, "Row 2, column trigger"),
        ("arithmetic", {"trigger": 12}, {"sequential": True}, "reserved for operator.*1 to 10, 14 to 110, 114 to 199"),
        ("arithmetic", {"trigger": 121, "Phase": "", "block": ""}, {}, "reserved for practice/addition"),
        ("ospan", {"trigger": 22}, {}, "reserved for letter/2"),
        ("arithmetic", {"Phase": "main"}, {}, "'main' is not one of practice, test"),
        ("arithmetic", {"Phase": "practice"}, {}, "All its rows are practice"),
        ("arithmetic", {"Phase": "test"}, {}, "Row 2, column block: the cell is empty"),
        ("arithmetic", {"fixation_ms": 0.5}, {}, "'0.5' is not a whole number"),
        ("arithmetic", {"fixation_ms": 0}, {}, "row 2, 'fixation_ms' cannot be 0"),
        ("arithmetic", {"deadline_ms": 2}, {}, "deadline_ms is in milliseconds"),
        ("arithmetic", {"operation": "division"}, {}, "Row 2: 1 ÷ 2 has no whole result"),
        ("arithmetic", {"operation": "division", "operand2": 0, "trigger": ""}, {}, "1 ÷ 0 has no whole result"),
        ("arithmetic", {}, {"max_in_a_row_by": {"kind": 2}}, "Did you mean 'kind_of'"),
        ("arithmetic", {}, {"repetitions": 1000}, "12000 trials, and the limit is 10000"),
        ("symbolic", {"reference": 103}, {}, "Row 5: both numbers are 103"),
        ("symbolic", {"reference": ""}, {}, "a pair needs a reference"),
        ("symbolic", {}, {"against_reference": True, "digits": [1, 9]}, "the setting reference is 5"),
        ("numberline", {"line_max": 100}, {}, "Row 12: 105 is not on the line from 0 to 100"),
        ("ospan", {}, {"set_sizes": [7]}, "7 different sums in block 2, and own.csv gives 6.*repetitions = 2"),
    ],
)
def test_a_file_that_cannot_be_run_is_refused_with_the_way_on(task, cells, overrides, message):
    with pytest.raises(NumboothError, match=message):
        run(task, design(task, **cells), **overrides)


def test_a_limit_that_cannot_be_kept_is_refused_with_one_that_can():
    path = write_csv("own.csv", [OWN["numberline"](at) | {"side": "left" if at else "right"} for at in range(9)])
    with pytest.raises(NumboothError, match=r"It works with \{ side = 4 \}"):
        run("numberline", path, max_in_a_row_by={"side": 2})
    assert run("numberline", path, max_in_a_row_by={"side": 4}).complete
    with pytest.raises(NumboothError, match="apply to a conditions file, and this run has none"):
        play("numberline", overrides={"repetitions": 2})


def test_an_empty_trigger_cell_keeps_the_tasks_code_which_is_then_reserved():
    rows = [OWN["arithmetic"](at) | {"trigger": code} for at, code in enumerate(("", 11))]
    run("arithmetic", write_csv("own.csv", rows), shuffle_conditions=False, practice_problems=0)
    assert [event["trigger"] for event in events() if event["event"] == "stimulus"] == ["20", "11"]
    with pytest.raises(NumboothError, match="20 is reserved for addition/small/off_by_0"):
        run("arithmetic", write_csv("own.csv", [rows[0], rows[1] | {"trigger": 20}]))


def test_a_workbook_and_a_german_csv_give_the_same_run():
    rows = [row | {"load": 0.5} for row in read_csv(design("arithmetic"))]
    book = openpyxl.Workbook()
    for cells in (rows[0], *(row.values() for row in rows)):
        book.active.append([int(cell) if str(cell).isdecimal() else cell for cell in cells])
    book.save("own.xlsx")
    german = write_csv("german.csv", [row | {"load": "0,5"} for row in rows], ";", "utf-8-sig")
    found = []
    for path in (write_csv("own.csv", rows), Path("own.xlsx"), german):
        play("arithmetic", conditions=path, out=path.name + "-data")
        found.append([{**row, "run_id": "", "started_at": ""} for row in trials(path.name + "-data")])
    assert found[0] == found[1] == found[2]
    assert analysis.load("own.xlsx-data").problems.empty


def test_against_a_reference_blocks_take_the_keys_in_turn():
    singles = [{"number": number} for number in (1, 2, 8, 9)]
    for out, rows, blocks in (
        ("a", singles, "12"),
        ("b", [one | {"block": at} for at in (3, 4, 7) for one in singles], "347"),
    ):
        play("symbolic", protocol="snarc", conditions=write_csv("own.csv", rows), out=out)
        found = Counter((row["block"], row["larger_hand"]) for row in trials(out) if row["phase"] == "test")
        assert found == dict.fromkeys(zip(blocks, "RLR", strict=False), 4)


@pytest.mark.parametrize("task", ["symbolic", "numberline", "dots"])
def test_the_shipped_examples_run(task):
    example = ROOT / "conditions" / task / "example.csv"
    assert run(task, example).complete
    assert analysis.load("data").summary(task)["n_trials"].tolist() == [len(read_csv(example))]


@pytest.mark.parametrize("task", ["arithmetic", "ospan"])
def test_a_run_that_the_release_began_keeps_its_old_plan(task):
    shutil.copytree(RELEASE / "own-lists", ".", dirs_exist_ok=True)
    with pytest.raises(NumboothError, match="repetitions was 1 and is now 2"):
        play(task, participant="frozen", resume=True, overrides={"repetitions": 2})
    files = play(task, participant="frozen", resume=True).files
    names = ("operand1", "operand2", "shown") if task == "arithmetic" else ("problem", "shown", "presented")
    assert json.loads(Path("continued.json").read_bytes())[task] == {
        "trials": [[row[name] for name in ("phase", "block", *names)] for row in read_csv(files.trials)],
        "triggers": [
            row["trigger"] for row in read_csv(files.events) if row["trigger"] and row["event"] != "task_start"
        ],
    }


def test_a_labs_own_task_gets_the_same_by_declaring_its_rows(cli):
    cli("init", ".")
    cli("new-task", "parity")
    page = (ROOT / "docs/reference/task-code.md").read_text(encoding="utf-8")
    declared = page.partition("## Trials from a conditions file")[2].partition("```text\n")[2].partition("```")[0]
    Path("tasks/parity/listed.py").write_text(declared, encoding="utf-8")
    script = Path("tasks/parity/procedure.py")
    script.write_text(
        script.read_text(encoding="utf-8")
        + """
from dataclasses import replace
from conditions.seeds import stream
from .listed import RULES

def listed(booth, run, plan):
    for item in run.listed.test_order(stream(run.seed, "order")):
        choices = Choices((Option("odd", ("f",)), Option("even", ("j",))))
        screen = prompt("stimulus", Text(str(item.digit)), trigger=booth.code("odd"))
        answer = booth.ask(screen, choices=choices, expected=parity(item.digit), about=item)
        booth.record(Row(digit=item.digit, response=answer.value), answer)

from experiments.booth.screens import Option
TASK = replace(TASK, procedure=listed, lists=RULES, model=lambda person: lambda item: Reply("odd", 500))
""",
        encoding="utf-8",
    )
    path = write_csv(
        "own.csv", [{"digit": at, "font": "ab"[at % 2], "block": -at, "trigger": 90 + at} for at in (1, 2)]
    )
    assert play("parity", conditions=path, study_folder=Path()).complete
    assert [(row["digit"], row["font"], row["block"]) for row in trials()] == [("1", "b", "-1"), ("2", "a", "-2")]
    assert [event["trigger"] for event in events() if event["event"] == "stimulus"] == ["91", "92"]


def test_a_heading_with_its_unit_in_brackets_steers_and_by_says_whose_column_it_used(cli):
    rows = [OWN["arithmetic"](at) | {"Fixation (ms)": 900, "phase": "test", "size": "large"} for at in range(4)]
    run("arithmetic", write_csv("own.csv", rows))
    assert {row["frames_shown"] for row in events() if row["event"] == "fixation"} == {"54"}
    problems = analysis.analyze("data", "out", by=["size"], report=False).problems
    assert "give --by lab_size" in problems["message"].item()


def test_a_number_in_a_list_is_read_by_the_files_decimal_mark_and_never_by_its_size():
    heading = "operation;operand1;operand2;shown\n"
    Path("own.csv").write_text(f"{heading}addition;0,5;0,625;1,125\nmultiplication;0,5;120;60\n", encoding="utf-8")
    run("arithmetic", Path("own.csv"), practice_problems=0)
    assert sorted((float(row["shown"]), row["is_true"]) for row in trials()) == [(1.125, "1"), (60, "1")]


@pytest.mark.parametrize(
    ("task", "text", "said"),
    [
        ("arithmetic", 'operation,operand1,operand2,shown\naddition,1,2,3\nmultiplication,8,125,"1,000"', "1 or 1000"),
        ("symbolic", "reference;number\n1,125;1,250", "with a fourth decimal, as 1,"),
        ("symbolic", "reference,number,number_text\n1,0.75,2026-03-04", "Row 2: number_text is 2026-03-04, a date"),
        ("symbolic", "reference,number,number_text\n1,0.75,04-Mar", "Format the column as text"),
    ],
)
def test_a_cell_that_may_mean_something_else_is_refused(task, text, said):
    Path("own.csv").write_text(f"{text}\n", encoding="utf-8")
    with pytest.raises(NumboothError, match=said):
        run(task, Path("own.csv"))
