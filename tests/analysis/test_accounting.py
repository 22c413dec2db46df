"""Group tables never drop or swap a run in silence."""

from collections import defaultdict
from pathlib import Path
from random import Random

import pytest

import analysis
from tests.helpers import play, read_csv, tries, write_csv


def save(participant, session, rt_ms, *, arm="a", step="flash", run=1, booth=1, **columns):
    """A run of one trial, whose mean time says which it is."""
    folder = Path("data", f"booth{booth}")
    folder.mkdir(parents=True, exist_ok=True)
    who = {
        "participant": participant,
        "session": session,
        "run": run,
        "run_id": f"r{Random(f'{booth}{participant}{session}{run}').random()}",
    }
    row = who | {"arm": arm, "timepoint": f"t{session}", "step": step, "value": 2, "response": 2, "rt_ms": rt_ms}
    name = f"sub-{participant}_ses-{session}_task-subitizing_run-{run}_trials.csv"
    return write_csv(folder / name, [row | {"phase": "test", "trials_planned": 1} | columns])


def times(table, *columns):
    return table.query("score == 'mean_rt_ms'")[list(columns)].to_numpy().tolist()


def test_two_like_steps_of_a_visit_are_both_in_every_table(cli):
    for at in range(4):
        for session in (1, 2):
            # Half the people have them in the other order.
            for run, (step, ms) in enumerate([("easy", 500), ("hard", 900)][:: (-1) ** at], 1):
                save(f"p{at}", session, ms + at - session * (at + ms / 100), step=step, run=run)
    results = analysis.analyze("data", "out")
    assert times(results.groups(), "step", "session", "n", "mean") == [
        ["easy", 1, 4, 495],
        ["easy", 2, 4, 488.5],
        ["hard", 1, 4, 891],
        ["hard", 2, 4, 880.5],
    ]
    assert times(results.change(), "step", "change") == [["easy", -6.5], ["hard", -10.5]]
    assert set(results.reliability()["step"]) == {"easy", "hard"}
    first = read_csv("out/wide.csv")[0]
    assert [first[f"subitizing_step_{step}_mean_rt_ms"] for step in ("easy", "hard")] == ["495.0", "891.0"]
    assert "Subitizing, step hard" in Path("out/report.html").read_text(encoding="utf-8")


def test_forms_with_other_names_before_and_after_are_still_compared():
    for at in range(3):
        save(f"p{at}", 1, 500, step="form_a")
        save(f"p{at}", 2, 450, step="form_b")
    assert times(analysis.load("data").change(), "n", "change") == [[3, -50]]


@pytest.mark.parametrize(("odd_session", "people", "more"), [(3, 1, []), (0, 1, []), (3, 4, []), (3, 5, [[1, 3, 5]])])
def test_change_is_between_sessions_that_half_of_the_arm_have(odd_session, people, more):
    for at in range(10):
        for session in (1, 2, odd_session) if at < people else (1, 2):
            save(f"p{at}", session, 900 - 100 * session)
    results = analysis.load("data")
    assert times(results.change(), "first_session", "second_session", "n") == [[1, 2, 10], *more]
    (note,) = results.problems["message"]
    assert (f"Fewer than half of the arm have session {odd_session}" if people < 5 else "leaves out the 5") in note


def test_one_id_in_two_arms_is_an_error_and_in_neither(cli):
    for at in range(3):
        save(f"p{at}", 1, 500)
    save("p0", 2, 900, arm="b", booth=2)
    status, said = cli("analyze", "data", "--out", "out")
    assert (status, all(part in said for part in ("in a in", "booth1", "in b in", "booth2"))) == (1, True)
    assert {(row["arm"], row["n"]) for row in read_csv("out/groups.csv")} == {("a", "2")}
    assert [row["arm"] for row in read_csv("out/wide.csv") if row["participant"] == "p0"] == ["", ""]


def random_study(rng):
    """With dropouts, repeats, extra visits, runs that never left the practice, and two booths."""
    runs, steps = [], rng.choice([["x"], ["x", "y"]])
    for person in range(rng.randint(3, 9)):
        for booth in rng.choice([[1], [2], [1], [2], [1, 2]]):
            arm = rng.choice(["a", "b", "a", "b", None])
            for session in range(1, rng.choice([1, 2, 2, 2, 3]) + 1):
                done = rng.sample(steps, len(steps)) + rng.choices(steps, k=rng.choice([0, 0, 0, 1, 2]))
                for run, step in enumerate(done, 1):
                    flaw = rng.choice([{}, {}, {}, {}, {"trials_planned": 2}, {"phase": "practice"}])
                    rt_ms = rng.randrange(30_000, 90_000) / 100
                    path = save(f"p{person}", session, rt_ms, arm=arm, step=step, run=run, booth=booth, **flaw)
                    runs.append((str(path), (arm, session, step), rt_ms))
    return runs


@pytest.mark.parametrize("seed", range(tries(4, 25)))
def test_every_run_is_in_a_group_figure_or_problems_says_why(seed):
    runs = random_study(Random(seed))
    results = analysis.load("data", exclude=["incomplete"] if seed % 2 else [])
    explained = set(
        results.problems.loc[
            results.problems["message"].str.contains("run .* is in no figure across people: ."), "file"
        ]
    )
    others = defaultdict(list)
    for file, group, rt_ms in runs:
        if file not in explained:
            others[group].append(rt_ms)
    groups = results.groups().astype(object).where(results.groups().notna(), None)
    found = {
        (arm, session, step): (n, mean)
        for arm, session, step, n, mean in times(groups, "arm", "session", "step", "n", "mean")
    }
    assert found == {group: (len(values), pytest.approx(sum(values) / len(values))) for group, values in others.items()}
    assert len(results.summary("subitizing")) == len(runs)


def test_like_steps_in_one_arm_do_not_part_the_forms_of_another():
    arms = {"training": (["a"], ["c"]), "control": (["a", "b"], ["a", "b"]), "mixed": (["a", "b"], ["a", "c"])}
    for arm, visits in arms.items():
        for session, steps in enumerate(visits, 1):
            for run, step in enumerate(steps, 1):
                save(arm, session, 600 - 50 * session, arm=arm, step=step, run=run)
    results = analysis.analyze("data", "out")
    assert sorted(times(results.change(), "arm", "change")) == [
        [arm, -50] for arm in ("control", "control", "mixed", "training")
    ]
    lacking = [one.split(", change")[0] for one in results.problems["message"] if "change.csv has no row" in one]
    assert lacking == ["In arm mixed (b)", "In arm mixed (c)"]


def test_like_steps_are_told_apart_though_nobody_has_done_both():
    for at, step in enumerate("abab"):
        play("subitizing", participant=f"p{at}", arm="x", timepoint="pre", step=step, overrides={"trials": 2})
    groups = analysis.load("data").groups()
    assert groups[groups["score"] == "accuracy_pct"][["step", "n"]].to_numpy().tolist() == [["a", 2], ["b", 2]]
