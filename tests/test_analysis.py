"""Tables, flags, statistics, the report and BIDS."""

import html.parser
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
from experiments.booth.screens import Text
from experiments.booth.simulated.display import virtual_station
from experiments.study.roster import save_details
from tests.helpers import TASKS, SteppingDisplay, only, play, read_csv, simulate, stop_after, write_csv


def subitizing_rows(participant, times, right=None, **columns):
    return [
        {
            "participant": participant,
            "value": 2,
            "response": 2 if right is None or at < right else 3,
            "rt_ms": rt_ms,
            "max_value": 2,
            **columns,
        }
        for at, rt_ms in enumerate(times)
    ]


def load(rows, **rules):
    return analysis.load(write_csv("other.csv", rows), **rules)


def test_the_command_writes_every_table_and_describes_every_column(cohort, cli):
    assert cli("analyze", cohort, "--out", "out")[0] == 0
    described = {(row["table"], row["column"]) for row in read_csv("out/dictionary.csv") if row["description"]}
    for path in Path("out").glob("*.csv"):
        if path.stem not in ("dictionary", "problems", "wide"):
            assert {
                (path.stem, name) for name in path.read_text(encoding="utf-8").splitlines()[0].split(",")
            } <= described
    for task in TASKS:
        assert list(read_csv(f"out/{task}_summary.csv")[0])[:4] == ["participant", "session", "run", "complete"]
        originals = [row for path in sorted(cohort.rglob(f"*{task}*trials.csv")) for row in read_csv(path)]
        assert [(row["trial"], row["correct"]) for row in read_csv(f"out/{task}_trials.csv")] == [
            (row["trial"], row["correct"]) for row in originals
        ]
    wide = read_csv("out/wide.csv")
    assert [row["ospan_letters_in_place"] for row in wide] == [
        row["letters_in_place"] for row in read_csv("out/ospan_summary.csv")
    ]
    assert {(row["task"], row["method"]) for row in read_csv("out/reliability.csv")} == {
        (task, "alpha" if task == "ospan" else "split_half") for task in TASKS
    }
    first = [
        row
        for row in read_csv(only(cohort, "sub-sim001*relational*trials.csv"))
        if (row["phase"], row["category"]) == ("test", "equal")
    ]
    (equal,) = [
        row
        for row in read_csv("out/relational_categories.csv")
        if (row["participant"], row["category"]) == ("sim001", "equal")
    ]
    assert (int(equal["trials"]), float(equal["yes_rate"])) == (
        len(first),
        pytest.approx(np.mean([row["truth"] == "Y" for row in first]), abs=1e-6),
    )

    assert cli("analyze", cohort, "--out", "out", "--no-report")[0] == 0
    assert not {"report.html", "reliability.csv", "ospan_trials.csv"} & {path.name for path in Path("out").iterdir()}
    assert Path("out/relational_categories.csv").exists()


def test_results_never_replace_someone_elses_file(cohort, cli):
    Path("wide.csv").write_text("mine", encoding="utf-8")
    status, said = cli("analyze", cohort, "--out", ".", "--no-report")
    assert (status, "not an earlier result" in said, Path("wide.csv").read_text(encoding="utf-8")) == (2, True, "mine")


def test_analysis_and_help_do_not_load_what_they_do_not_need(cohort):
    check = (
        "import sys; from experiments.cli import app; app({!r}, standalone_mode=False); sys.exit({!r} in sys.modules)"
    )
    for arguments, module in (
        (["analyze", str(cohort / "sub-sim001"), "--out", "out"], "psychopy"),
        (["--help"], "numpy"),
    ):
        assert subprocess.run([sys.executable, "-c", check.format(arguments, module)], check=False).returncode == 0


@pytest.mark.parametrize(
    ("task", "shown"),
    [
        (
            "arithmetic",
            ["{mean_rt_ms:.0f} ms", "{size_effect_ms} ms", "{speed_ratio:.1f}× slower", "{addition_mean_rt_ms:.0f} ms"],
        ),
        ("ospan", ["{letters_in_place} of 25", "{sum_accuracy_pct:.0f}%"]),
        ("subitizing", ["{mean_rt_ms:.0f} ms", "{best_streak}", "{level} of 11"]),
        ("relational", ["{mean_rt_ms:.0f} ms", "{layer1_mean_rt_ms:.0f}", "{level} of 8"]),
    ],
)
def test_the_result_screen_equals_the_summary(task, shown):
    display = SteppingDisplay()
    path = play(task, station=virtual_station(display)).files.trials
    texts = [one.text for one in display.frames[-2][1] if isinstance(one, Text)]
    summary = analysis.load("data").summary(task).iloc[0]
    assert {one.format(**summary) for one in shown} <= set(texts)
    assert all(any(part in text for text in texts) for part in (str(path), "not a diagnosis", "SIMULATED"))


@pytest.mark.parametrize(
    ("rows", "flags"),
    [
        (subitizing_rows("x", [500] * 20, right=15), None),
        (subitizing_rows("x", [500] * 20, right=14), "chance_accuracy"),
        (subitizing_rows("x", [199] + [200] * 19), None),
        (subitizing_rows("x", [199] * 2 + [500] * 18), "anticipations"),
        (subitizing_rows("x", [500] * 19, dropped_frames=0) + subitizing_rows("x", [500], dropped_frames=3), None),
        (
            subitizing_rows("x", [500] * 18, dropped_frames=0) + subitizing_rows("x", [500] * 2, dropped_frames=1),
            "dropped_frames",
        ),
        (subitizing_rows("x", [500] * 20, trials_planned=21), "incomplete"),
        (subitizing_rows("x", [500] * 20, frame_locked=0), "no_hardware_timing"),
        (subitizing_rows("x", [500] * 20, hardware_timed=0), "no_hardware_timing"),
    ],
)
def test_flags_on_both_sides_of_their_limits(rows, flags):
    found = load(rows).summary("subitizing").iloc[0]
    assert (None if pd.isna(found["flags"]) else found["flags"], found["excluded"]) == (flags, 0)


def test_trimming_and_exclusion_are_off_by_default_and_recorded(cli):
    rows = subitizing_rows("a", [100, *[400, 600] * 10, 5000]) + subitizing_rows("b", [900] * 20, right=10)
    assert load(rows).summary("subitizing")["mean_rt_ms"][0] == pytest.approx(15100 / 22)
    assert load(rows, trim_sd=3).summary("subitizing")["mean_rt_ms"][0] == pytest.approx(10100 / 21)
    assert (
        cli(
            "analyze",
            "other.csv",
            "--out",
            "out",
            "--min-rt-ms",
            200,
            "--max-rt-ms",
            3000,
            "--exclude",
            "chance_accuracy",
        )[0]
        == 0
    )
    assert [
        (row["mean_rt_ms"], row["accuracy_pct"], row["trimmed_trials"], row["excluded"])
        for row in read_csv("out/subitizing_summary.csv")
    ] == [("500.0", "100.0", "2", "0"), ("900.0", "50.0", "0", "1")]
    assert {row["n"] for row in read_csv("out/groups.csv")} == {"1"}
    assert json.loads(Path("out/analysis.json").read_bytes())["rules"]["exclude"] == ["chance_accuracy"]
    assert "Times under 200 ms or over 3000 ms" in Path("out/report.html").read_text(encoding="utf-8")
    assert "Did you mean 'incomplete'" in cli("analyze", "other.csv", "--out", "out", "--exclude", "incomplet")[1]


def test_groups_keep_protocols_and_simulated_runs_apart_and_count_a_person_once():
    kinds = [("standard", 0, 400), ("standard", 1, 600), ("assessment", 0, 800)]
    rows = [
        row
        for protocol, simulated, ms in kinds
        for at in range(5)
        for row in subitizing_rows(f"p{at}", [ms + at**2], protocol=protocol, simulated=simulated, run=1)
    ]
    means = (
        load(rows + subitizing_rows("p0", [9000], protocol="standard", simulated=0, run=2))
        .groups()
        .query("score == 'mean_rt_ms'")
    )
    assert {(row.protocol, row.simulated, row.n, row.mean) for row in means.itertuples()} == {
        (protocol, simulated, 5, ms + 6) for protocol, simulated, ms in kinds
    }
    interval = stats.ttest_1samp([800 + at**2 for at in range(5)], 0).confidence_interval()
    assert tuple(means.iloc[0][["ci_low", "ci_high"]]) == pytest.approx(interval)


def test_retest_and_change_by_arm_equal_scipy():
    rng, rows, scores = np.random.default_rng(1), [], {}
    for arm, gain in (("training", -80), ("control", 0)):
        pre = rng.normal(900, 100, 12)
        scores[arm] = pre, pre + gain + rng.normal(0, 40, 12)
        for session, times in enumerate(scores[arm], 1):
            rows += [
                row
                for at, ms in enumerate(times)
                for row in subitizing_rows(f"{arm}{at}", [ms], arm=arm, session=session)
            ]
    results = load(rows + subitizing_rows("dropout", [5000], arm="control", session=1))
    for arm, (pre, post) in scores.items():
        change, retest = (
            table.query(f"score == 'mean_rt_ms' and arm == '{arm}'").iloc[0]
            for table in (results.change(), results.retest())
        )
        assert tuple(change[["n", "change", "ci_low", "ci_high"]]) == pytest.approx(
            (12, np.mean(post - pre), *stats.ttest_rel(post, pre).confidence_interval())
        )
        assert tuple(retest[["r", "ci_low", "ci_high"]]) == pytest.approx(
            (stats.pearsonr(pre, post)[0], *stats.pearsonr(pre, post).confidence_interval()), abs=1e-5
        )


def test_split_half_recovers_the_reliability_of_a_mean():
    """With person SD 50, trial SD 150 and 20 trials, it is 2500 / (2500 + 22500 / 20)."""
    rng = np.random.default_rng(2)
    rows = [
        row for at in range(600) for row in subitizing_rows(f"p{at}", rng.normal(rng.normal(1200, 50), 150, 20).round())
    ]
    assert load(rows).reliability().set_index("score").loc["mean_rt_ms", "reliability"] == pytest.approx(0.69, abs=0.05)


def test_alpha_equals_the_covariance_formula():
    placed = np.minimum(np.random.default_rng(3).integers(0, 3, (30, 3)) + np.arange(30)[:, None] // 8, [3, 4, 5])
    rows = [
        {
            "participant": f"p{at}",
            "set": size,
            "kind": "recall",
            "correct": "",
            "presented": "FHJKL"[:size],
            "recalled": "FHJKL"[: counts[size - 3]],
        }
        for at, counts in enumerate(placed)
        for size in np.roll([3, 4, 5], at)
    ]
    covariance = np.cov(placed.T)
    assert load(rows).reliability().set_index("score").loc["letters_in_place", "reliability"] == pytest.approx(
        1.5 * (1 - np.trace(covariance) / covariance.sum())
    )


class Tags(html.parser.HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.found.append((tag, dict(attributes)))


def test_the_report_is_self_contained_and_true_to_the_settings(cohort):
    shutil.copytree(cohort, "data")
    simulate("arithmetic", "data/more", seed=2, fixation_ms=650)
    simulate("subitizing", "data/days", sessions=3)
    analysis.analyze("data", "out")
    page = Path("out/report.html").read_text(encoding="utf-8")
    tags = Tags(page).found
    assert all(
        value.startswith(("data:", "#"))
        for _, attributes in tags
        for name, value in attributes.items()
        if name in ("src", "href")
    )
    plots = {attributes["alt"] for tag, attributes in tags if tag == "img"}
    assert plots >= {
        "Size effect (ms)",
        "Problem-size effect",
        "Split effect",
        "Serial position, by set size",
        "Time by numerosity",
        "Level across days",
    }
    assert sum(tag == "article" for tag, _ in tags) == 6
    assert re.search(r"In 1 of 7 runs: [^<]*After 650 ms of fixation", page)
    assert all(
        part in page for part in ("All of these data are simulated", "By category", "Timing quality", "spans a cut-off")
    )


def test_users_text_stays_text_in_the_report_and_the_tables():
    nasty = "<script>$\\frac$"
    analysis.analyze(
        write_csv(
            "other.csv",
            subitizing_rows("=1+1", [500], arm=nasty) + subitizing_rows(nasty, [600], arm="@x", protocol=nasty),
        ),
        "out",
    )
    assert "script" not in {tag for tag, _ in Tags(Path("out/report.html").read_text(encoding="utf-8")).found}
    assert not [
        cell
        for path in Path("out").glob("*.csv")
        for row in read_csv(path)
        for cell in row.values()
        if cell.startswith(("=", "@"))
    ]
    assert analysis.load("out/subitizing_trials.csv").summary("subitizing")["participant"].tolist() == [nasty, "=1+1"]


def test_the_official_validator_finds_no_errors(cohort, cli):
    shutil.copytree(cohort, "data")
    play("ospan", participant="Zoë_参", out="data/extra", protocol="automated")
    play("arithmetic", participant="007", out="data/broken", station=stop_after(virtual_station(), 20, "data/broken"))
    play("arithmetic", participant="007", out="data/broken", resume=True)
    write_csv("data/theirs.csv", subitizing_rows("other", [500, 600]))
    save_details(
        Path("data"), "007", {"age": "23", "sex": "female", "handedness": "left", "notes": "=tired\tbut\nfine"}
    )
    assert cli("bids", "data", "--out", "bids") == (0, "")

    validator = shutil.which("bids-validator-deno", path=Path(sys.executable).parent)
    checked = subprocess.run(
        [validator, "bids", "--format", "json", "--max-rows", "-1"], capture_output=True, check=False
    )
    assert [issue for issue in json.loads(checked.stdout)["issues"]["issues"] if issue["severity"] == "error"] == []
    assert checked.returncode == 0

    table, source = (
        read_csv("bids/sub-007/ses-1/beh/sub-007_ses-1_task-arithmetic_run-1_events.tsv", "\t"),
        only("data/broken", "*trials.csv"),
    )
    assert list(table[0])[:3] == ["onset", "duration", "response_time"]
    assert [float(row["response_time"]) for row in table] == pytest.approx(
        [float(row["rt_ms"]) / 1000 for row in read_csv(source)]
    )
    assert [float(row["onset"]) for row in table] == sorted(float(row["onset"]) for row in table)
    assert all(0 < float(row["duration"]) - float(row["response_time"]) < 0.04 for row in table)
    assert set(json.loads(only("bids/sub-007", "*.json").read_bytes())) == {
        *table[0],
        "TaskName",
        "StimulusPresentation",
    }
    assert only("bids/sourcedata", source.name).read_bytes() == source.read_bytes()
    assert [read_csv("bids/participants.tsv", "\t")[0][name] for name in ("participant_id", "age", "notes")] == [
        "sub-007",
        "23",
        "'=tired but fine",
    ]
    assert "SIMULATED" in Path("bids/dataset_description.json").read_text(encoding="utf-8")
    assert cli("bids", "data", "--out", "bids")[0] == 2
    assert "error" not in set(analysis.load("bids").problems["severity"])


def test_ids_that_would_collide_in_bids_are_refused(cli):
    write_csv("other.csv", subitizing_rows("P_01", [500]) + subitizing_rows("P-01", [500]))
    status, said = cli("bids", "other.csv", "--out", "bids")
    assert (status, "P-01 and P_01 would collide" in said, Path("bids").exists()) == (2, True, False)


def test_the_public_api_is_frozen():
    assert analysis.__all__ == ["NumboothError", "Results", "analyze", "load"]
    public = {name for name in vars(analysis.Results) if not name.startswith("_")}
    assert public == {"tasks", "problems", "summary", "trials", "wide", "groups", "reliability", "retest", "change"}
