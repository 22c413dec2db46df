"""Runs whose procedure differed are not pooled, and what is no difference keeps nobody out."""

import json
from pathlib import Path

import pytest

import analysis
from tests.helpers import ROOT, edit, play, read_csv, write_csv

SHORT = {"problems_per_operation": 2, "distances": [1], "practice_problems": 0}
EXAMPLE = ROOT / "conditions" / "arithmetic" / "example.csv"


def counted(task="arithmetic", **rules):
    summary = analysis.load("data", **rules).summary(task)
    return summary.loc[summary["run_counts"] == 1, "participant"].tolist()


def two_usual_runs(**request):
    for at, participant in enumerate("ab", 1):
        play("arithmetic", participant=participant, seed=at, **{"overrides": SHORT, **request})


@pytest.mark.parametrize(
    ("request_", "said"),
    [
        ({"overrides": SHORT | {"deadline_ms": 800}}, "deadline_ms = 800 in place of 0"),
        ({"overrides": SHORT | {"look": {"background": "#ffffff"}}}, "look.background"),
        ({"overrides": SHORT, "conditions": EXAMPLE}, "the conditions file"),
    ],
)
def test_a_run_with_other_settings_or_another_list_is_not_pooled(request_, said):
    play("arithmetic", participant="odd", **request_)
    two_usual_runs()
    results = analysis.load("data")
    assert set(results.groups().query("score == 'accuracy_pct'")["n"]) == {2}
    (warning,) = results.problems.query("severity == 'warning'")["message"]
    assert (said in warning, "--include other_procedure" in warning) == (True, True)
    assert counted(include=["other_procedure"]) == ["a", "b", "odd"]


def test_keys_seed_language_and_a_setting_that_came_later_are_no_differences():
    two_usual_runs()
    play("arithmetic", participant="keys", overrides=SHORT | {"key_mapping": "swapped", "true_key": "j"})
    play("arithmetic", participant="lang", language="de", overrides=SHORT | {"show_results": False})
    for participant, change in (("new", {"from_a_later_version": 3}), ("old", {"deadline_ms": None})):
        path = play("arithmetic", participant=participant, overrides=SHORT).files.meta
        meta = json.loads(path.read_bytes())
        meta["settings"] = {name: value for name, value in (meta["settings"] | change).items() if value is not None}
        path.write_text(json.dumps(meta), encoding="utf-8")
    assert counted() == ["a", "b", "keys", "lang", "new", "old"]


def test_a_released_run_is_pooled_with_todays_unless_a_later_setting_is_used():
    frozen = ROOT / "tests/fixtures/format-1/sub-frozen"
    Path("data/sub-frozen").mkdir(parents=True)
    for path in frozen.glob("*ses-1_task-arithmetic*"):
        Path("data/sub-frozen", path.name).write_bytes(path.read_bytes())
    as_frozen = {"problems_per_operation": 6, "practice_problems": 2}
    play("arithmetic", participant="alike", overrides=as_frozen)
    play("arithmetic", participant="hurried", overrides=as_frozen | {"deadline_ms": 5000})
    assert counted() == ["alike", "frozen"]


@pytest.mark.parametrize(
    ("task", "protocol", "level", "short"),
    [("subitizing", "standard", {"start_level": 3}, {"trials": 4}), ("nback", "dual", {"levels": [3]}, {"blocks": 1})],
)
def test_the_level_that_training_begins_at_is_no_difference(task, protocol, level, short):
    play(task, participant="a", protocol=protocol, overrides=short)
    play(task, participant="b", protocol=protocol, overrides=short | level)
    assert counted(task) == ["a", "b"]


def test_a_list_that_was_only_saved_again_or_sorted_is_the_same_list():
    two_usual_runs(conditions=EXAMPLE)
    rows = [dict(reversed(row.items())) for row in read_csv(EXAMPLE)]
    play(
        "arithmetic", participant="c", overrides=SHORT, conditions=write_csv("excel.csv", rows[::-1], ";", "utf-8-sig")
    )
    play("arithmetic", participant="d", overrides=SHORT, conditions=write_csv("shorter.csv", rows[2:]))
    assert counted() == ["a", "b", "c"]


def test_steps_may_differ_from_each_other_and_the_plan_can_call_one_steps_runs_alike():
    Path("study.toml").write_text(
        'name = "s"\nseed = 1\n[steps.sums]\ntask = "arithmetic"\n[steps.fast]\ntask = "arithmetic"\n'
        '[arms.all]\nvisits = [{ timepoint = "pre", steps = ["sums"] }, { timepoint = "post", steps = ["fast"] }]\n',
        encoding="utf-8",
    )
    two_usual_runs(arm="all", timepoint="pre", step="sums")
    two_usual_runs(arm="all", timepoint="post", step="fast", session=2, overrides=SHORT | {"fixation_ms": 200})
    play("arithmetic", participant="c", arm="all", timepoint="pre", step="sums", overrides=SHORT | {"fixation_ms": 200})
    assert counted() == ["a", "a", "b", "b"]
    edit("study.toml", "seed = 1\n", 'seed = 1\nanalysis = { alike = ["sums"] }\n')
    assert counted() == ["a", "a", "b", "b", "c"]
    edit("study.toml", 'alike = ["sums"]', 'alike = ["sum"]')
    with pytest.raises(analysis.NumboothError, match="Did you mean 'sums'"):
        counted()


def test_a_labs_task_may_gain_comments_and_new_scoring_but_not_another_procedure(cli):
    assert cli("init", ".")[0] == cli("new-task", "parity")[0] == 0
    play("parity", participant="a", protocol="demo", study_folder=Path())
    edit("tasks/parity/scoring.py", '"Parity judgement"', '"Odd or even"')
    edit("tasks/parity/procedure.py", "def procedure(", '# A remark.\n"""And\nanother."""\ndef procedure(')
    play("parity", participant="b", protocol="demo", study_folder=Path())
    edit("tasks/parity/procedure.py", "def procedure(", "CHANGED = True\ndef procedure(")
    play("parity", participant="c", protocol="demo", study_folder=Path())
    assert counted("parity") == ["a", "b"]


def test_a_labs_task_with_another_stimulus_file_is_not_pooled(cli):
    assert cli("init", ".")[0] == cli("new-task", "parity")[0] == 0
    for participant, digits in (("a", "1 2"), ("b", "1 2"), ("c", "1 3")):
        Path("tasks/parity/items.txt").write_text(digits, encoding="utf-8")
        play("parity", participant=participant, protocol="demo", study_folder=Path())
    assert counted("parity") == ["a", "b"]
