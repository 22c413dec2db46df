import itertools
import re
import statistics
from collections import Counter
from random import Random

import pytest

import analysis
from conditions.ospan.design import Set, make_plan, personal_deadline_ms
from conditions.ospan.sums import Sum
from experiments.booth.model_input import Reply
from experiments.booth.screens import TimeBar
from experiments.booth.simulated.display import VirtualDisplay, virtual_station
from tests.helpers import ROOT, SteppingDisplay, events, play, read_csv, settings, simulate, trials, tries, write_csv

LETTERS = "FHJKLNPQRSTY"


def result_of(problem):
    a, inner, b, outer, c = re.fullmatch(r"\((\d+) ([×÷]) (\d+)\) ([+−]) ([1-9])", problem).groups()
    assert inner == "×" or int(a) % int(b) == 0
    return (int(a) * int(b) if inner == "×" else int(a) // int(b)) + (int(c) if outer == "+" else -int(c))


def responder(solve_ms=1000, sums_right=lambda: True):
    def reply(about):
        if isinstance(about, Set):
            return Reply(about.letters, 500)
        if not isinstance(about, Sum) and not about.and_judge:
            return Reply(["continue"], solve_ms() if callable(solve_ms) else solve_ms)
        one = about if isinstance(about, Sum) else about.sum
        return Reply(["FT"[(result_of(one.problem) == one.shown) == sums_right()]], 500 if one is about else solve_ms)

    return reply


def score(*rows):
    base = {"participant": "x", "set": 1, "kind": "recall", "correct": "", "presented": "", "recalled": ""}
    return analysis.load(write_csv("other.csv", [base | row for row in rows])).summary("ospan").iloc[0]


@pytest.mark.parametrize(("protocol", "seeds", "blocks"), [("standard", tries(400, 1000), 1), ("automated", 150, 3)])
def test_design_holds(protocol, seeds, blocks):
    chosen, orders = settings("ospan", protocol), set()
    for seed in range(seeds):
        plan = make_plan(chosen, seed)
        sums = [*plan.practice_sums, *(each for one in plan.sets for each in one.sums)]
        assert len({one.problem for one in sums}) == len(sums)
        assert all(
            min(one.shown, result_of(one.problem)) >= 0 and abs(one.shown - result_of(one.problem)) <= 2 for one in sums
        )
        assert all(len(set(one.letters) & set(LETTERS)) == len(one.letters) for one in plan.sets)
        for block in range(1, blocks + 1):
            own = [one for one in plan.sets if one.block == block]
            assert sorted((len(one.letters), len(one.sums)) for one in own) == [(size, size) for size in range(3, 8)]
            assert sum(result_of(each.problem) == each.shown for one in own for each in one.sums) in (12, 13)
            orders.add(tuple(len(one.letters) for one in own))
    assert len(orders) > 100


def test_random_recall_averages_25_over_12():
    rng, chosen = Random(0), settings("ospan")
    rows = [
        {
            "participant": f"p{seed}",
            "set": at,
            "kind": "recall",
            "correct": "",
            "presented": one.letters,
            "recalled": "".join(rng.sample(LETTERS, len(one.letters))),
        }
        for seed in range(1000)
        for at, one in enumerate(make_plan(chosen, seed).sets[1:])
    ]
    assert analysis.load(write_csv("guesses.csv", rows)).summary("ospan")["letters_in_place"].mean() == pytest.approx(
        25 / 12, abs=0.14
    )


@pytest.mark.parametrize(
    ("recalled", "in_place", "perfect", "edit"),
    [
        ("FKLT", 4, 1, 4),
        ("FKLTQ", 4, 1, 4),
        ("F_LT", 3, 0, 3),
        ("KLT", 0, 0, 3),
        ("KFLT", 2, 0, 3),
        ("", 0, 0, 0),
        ("fk-t", 3, 0, 3),
        ("LFT", 0, 0, 2),
    ],
)
def test_one_set(recalled, in_place, perfect, edit):
    """The last case takes two edits only if a swap may be edited further, as the unrestricted distance allows."""
    found = score({"presented": "FKLT", "recalled": recalled})
    assert (found["letters_in_place"], found["perfect_sets"], found["edit_distance_score"]) == (in_place, perfect, edit)
    assert found["absolute_score"] == found["longest_perfect_set"] == 4 * perfect


def test_unit_scores_timeouts_and_sets_without_recall():
    found = score(
        {"kind": "sum", "correct": 1, "timed_out": 1},
        {"kind": "sum", "correct": 0, "timed_out": 0},
        {"presented": "FK", "recalled": "FK"},
        {"set": 2, "kind": "sum", "correct": 0, "timed_out": 0},
        {"set": 3, "kind": "sum", "correct": 1, "timed_out": 0},
        {"set": 3, "presented": "HJLN", "recalled": "H"},
    )
    expected = {
        "partial_unit": 0.625,
        "absolute_unit": 0.5,
        "sum_timeouts": 1,
        "sum_errors": 1,
        "sum_accuracy_pct": 100 / 3,
        "letters_total": 6,
    }
    assert found[list(expected)].to_dict() == pytest.approx(expected)


@pytest.mark.parametrize(("right", "total", "low"), [(21, 25, 1), (22, 25, 0), (17, 20, 0)])
def test_low_sum_accuracy(right, total, low):
    found = score(
        *({"kind": "sum", "correct": int(at < right)} for at in range(total)), {"presented": "F", "recalled": "F"}
    )
    assert found["low_sum_accuracy"] == low == ("low_sum_accuracy" in str(found["flags"]).split())


def test_scores_and_deadlines_equal_eprimes(real_data):
    folder, rows = real_data / "ospan-baker", []
    for one in read_csv(folder / "sets.csv"):
        base = {"participant": one["subject"], "set": one["set_index"], "phase": one["phase"]}
        for time_ms, right in zip(one["problem_rt_ms"].split("|"), one["answer_acc"].split("|"), strict=True):
            rows.append(base | {"kind": "sum", "correct": right, "timed_out": int(time_ms == "0")})
        rows.append(
            base | {"kind": "recall", "presented": one["presented"], "recalled": one["recalled"].replace("-", "_")}
        )
    ours = analysis.load(write_csv("baker.csv", rows)).summary("ospan").set_index("participant")
    practice, sessions = read_csv(folder / "math_practice.csv"), read_csv(folder / "sessions.csv")
    assert len(ours) == len(sessions) == 43
    names = {
        "letters_in_place": "OspanPartialScore",
        "absolute_score": "OspanAbsoluteScore",
        "sum_timeouts": "SpeedErrorTotal",
        "sum_errors": "AccErrorTotal",
    }
    for theirs in sessions:
        assert ours.loc[theirs["subject"], list(names)].to_dict() == {
            name: int(theirs[f"eprime_{other}"]) for name, other in names.items()
        }
        times = [
            float(one["problem_rt_ms"]) for one in practice if one["subject"] == theirs["subject"] and one["acc"] == "1"
        ]
        assert abs(personal_deadline_ms(times, 2.5, 1500) - float(theirs["eprime_deadline_ms"])) <= 1


@pytest.mark.parametrize("hz", [60, 144])
@pytest.mark.parametrize(("rt_ms", "timed_out"), [(5999.7, "0"), (6000.3, "1")])
def test_the_limit_and_the_letter_to_the_frame(hz, rt_ms, timed_out):
    play("ospan", responder(rt_ms), station=virtual_station(VirtualDisplay(hz)))
    rows, log = trials(), events()
    assert {(row["timed_out"], row["correct"] == "1") for row in rows if row["kind"] == "sum"} == {
        (timed_out, timed_out == "0")
    }
    assert all(row["recalled"] == row["presented"] for row in rows)
    assert Counter(int(event["frames_shown"]) for event in log if event["event"] == "stimulus") == {6 * hz: 27, hz: 27}
    assert sum(event["event"] == "response" for event in log) == 6 + 27 * (timed_out == "0")


def test_the_blank_between_a_letter_and_the_next_sum_is_not_lengthened():
    play("ospan", responder())
    log = [event for event in events() if event["event"] in ("stimulus", "recall")]
    blanks = [
        float(b["onset_s"]) - float(a["onset_s"]) - 1 for a, b in itertools.pairwise(log) if a["frames_planned"] == "60"
    ]
    assert blanks == pytest.approx([0.25] * 27, abs=1e-5)


def test_the_bar_shows_the_time_left():
    display = SteppingDisplay()
    play(
        "ospan",
        responder(9000),
        station=virtual_station(display),
        overrides={"set_sizes": [1], "combined_practice": []},
    )
    left = [share for _, picture, share in display.frames if any(isinstance(element, TimeBar) for element in picture)]
    assert left == pytest.approx([1 - frame / 360 for frame in range(360)])


def test_automated_stages_and_personal_deadline():
    rng = Random(1)
    play("ospan", responder(lambda: rng.lognormvariate(7.6, 0.4), lambda: rng.random() > 0.15), protocol="automated")
    rows = trials()
    sizes = {
        stage: [len(row["presented"]) for row in rows if row["stage"] == stage and row["presented"]]
        for stage in ("letters", "combined", "test")
    }
    assert (sizes["letters"], sizes["combined"], sum(sizes["test"])) == ([2, 2, 3, 3], [2, 2, 2], 75)
    alone = [row for row in rows if row["stage"] == "sums"]
    times = [float(row["problem_rt_ms"]) for row in alone if row["correct"] == "1"]
    assert (len(alone), {row["deadline_ms"] for row in alone}) == (15, {""})
    deadline = round(statistics.mean(times) + 2.5 * statistics.stdev(times))
    assert {row["deadline_ms"] for row in rows if row["letter"]} == {str(deadline)}
    late = [row for row in rows if row["timed_out"] == "1"]
    assert late
    for row in late:
        names = [event["event"] for event in events() if event["trial"] == row["trial"]]
        assert [name for name in names if name not in ("gap", "uncounted")] == ["stimulus", "blank"] * 2
    assert Counter(event["frames_shown"] for event in events() if event["event"] == "feedback")["120"] == 4 + 3 + 15


def test_the_deadline_has_a_floor_and_failed_practice_repeats():
    answers = iter([True] + [False] * 14)
    play("ospan", responder(400, lambda: next(answers, True)), protocol="automated", overrides={"blocks": 1})
    alone = [row["problem"] for row in trials() if row["stage"] == "sums"]
    assert len(set(alone)) == 30
    assert {row["deadline_ms"] for row in trials() if row["letter"]} == {"1500"}


def test_a_labs_own_sums(cli):
    example = ROOT / "conditions" / "ospan" / "example.csv"
    play("ospan", responder(), conditions=example)
    theirs = {(row["problem"].translate(str.maketrans("*/-", "×÷−")), row["shown"]) for row in read_csv(example)}
    ours = {(row["problem"], row["shown"]) for row in trials() if row["problem"]}
    assert len(ours) == 27
    assert ours <= theirs
    status, said = cli("run", "ospan", "--participant", "a", "--protocol", "automated", "--conditions", example)
    assert (status, "needs 96 different sums" in said) == (2, True)
    status, said = cli(
        "run", "ospan", "--participant", "a", "--conditions", write_csv("bad.csv", [{"problem": "(7/2)+1", "shown": 4}])
    )
    assert (status, "Row 2" in said, "divide exactly" in said) == (2, True, True)


def test_model_participants_differ_and_score_plausibly():
    simulate("ospan", count=12)
    scores = analysis.load("data").summary("ospan")["letters_in_place"]
    assert 14 < scores.mean() < 23
    assert scores.nunique() > 4
