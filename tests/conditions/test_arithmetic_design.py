import itertools
from collections import Counter

import pytest

from conditions.arithmetic.design import make_plan
from tests.helpers import ROOT, events, meta, only, play, sets, settings, simulate, trials, tries

RESULT = {"addition": lambda a, b: a + b, "subtraction": lambda a, b: a - b, "multiplication": lambda a, b: a * b}
ALLOWED = {
    "addition": lambda a, b: 1 <= a <= 9 and 1 <= b <= 9,
    "subtraction": lambda a, b: a <= 18 and b >= 1 and a - b >= 1,
    "multiplication": lambda a, b: 2 <= a <= 9 and 2 <= b <= 9,
}


def plain(problems):
    """Operation, operands and offset, with the offset worked out here."""
    return [
        (p.operation, p.operand1, p.operand2, p.shown - RESULT[p.operation](p.operand1, p.operand2)) for p in problems
    ]


def longest_repeat(values):
    return max(len(list(run)) for _, run in itertools.groupby(values))


def check_block(block):
    assert len(block) == 90
    for operation in RESULT:
        own = [(a, b, offset) for name, a, b, offset in block if name == operation]
        assert len({(a, b) for a, b, _ in own}) == len(own) == 30
        assert all(ALLOWED[operation](a, b) and RESULT[operation](a, b) + offset >= 1 for a, b, offset in own)
        assert Counter(abs(offset) for _, _, offset in own) == {0: 15, 1: 5, 2: 5, 5: 5}
        small = Counter(abs(offset) for a, b, offset in own if a + b <= 10)
        assert small.total() == 15
        assert small[0] in (7, 8)
        assert {small[1], small[2], small[5]} <= {2, 3}
        signed = Counter((a + b <= 10, offset) for a, b, offset in own)
        assert all(abs(signed[size, d] - signed[size, -d]) <= 1 for size in (True, False) for d in (1, 2, 5))


@pytest.mark.parametrize(
    ("protocol", "seeds", "blocks"), [("standard", tries(100, 1000), 1), ("eeg", tries(10, 100), 4)]
)
def test_every_constraint_holds(protocol, seeds, blocks):
    chosen = settings("arithmetic", protocol)
    for seed in range(seeds):
        plan = make_plan(chosen, seed)
        practice, test = plain(plan.practice), plain(plan.test)
        assert len(test) == 90 * blocks
        for start in range(0, len(test), 90):
            check_block(test[start : start + 90])
        assert longest_repeat(offset == 0 for *_, offset in test) <= 4
        assert longest_repeat(name for name, *_ in test) <= 4
        assert Counter(name for name, *_ in practice) == dict.fromkeys(RESULT, 2)
        assert sum(offset == 0 for *_, offset in practice) == 3
        assert all(problem.shown >= 1 for problem in plan.practice)
        assert not {fact[:3] for fact in practice} & {fact[:3] for fact in test}


def test_max_subtrahend():
    for seed in range(50):
        test = plain(make_plan(settings("arithmetic", max_subtrahend=9), seed).test)
        check_block(test)
        assert max(b for name, _, b, _ in test if name == "subtraction") <= 9


def test_one_seed_gives_one_run():
    def content(folder, seed):
        simulate("arithmetic", folder, seed=seed)
        return [
            {name: cell for name, cell in row.items() if name not in ("run_id", "started_at")} for row in trials(folder)
        ]

    assert content("a", 5) == content("b", 5) != content("c", 6)


def test_derived_columns():
    simulate("arithmetic")
    for row in trials():
        a, b, shown = (int(row[name]) for name in ("operand1", "operand2", "shown"))
        answer = RESULT[row["operation"]](a, b)
        absurd = shown >= a if row["operation"] == "subtraction" else shown <= max(a, b)
        expected = {
            "answer": answer,
            "is_true": shown == answer,
            "offset": shown - answer,
            "distance": abs(shown - answer),
        }
        expected |= {"tie": a == b, "implausible": absurd, "correct": (row["response"] == "T") == (shown == answer)}
        assert {name: int(row[name]) for name in expected} == expected
        assert row["size"] == ("small" if a + b <= 10 else "large")


def test_battery_has_one_page_four_practice_problems_and_no_results():
    simulate("arithmetic", protocol="battery")
    names = [event["event"] for event in events()]
    assert names[: names.index("stimulus")].count("instructions") == 1
    assert Counter(row["phase"] for row in trials()) == {"practice": 4, "test": 90}
    assert meta()["settings"]["show_results"] is False


def test_eeg_protocol_timing_codes_and_rests():
    simulate("arithmetic", protocol="eeg")
    rows, log, codes = trials(), events(), meta()["trigger_codes"]
    fixations = set()
    for row in rows:
        own = [event for event in log if event["trial"] == row["trial"] and event["event"] not in ("gap", "feedback")]
        assert [event["event"] for event in own] == [
            "fixation",
            "operand",
            "blank",
            "operator",
            "blank",
            "operand",
            "blank",
            "stimulus",
            "response",
            "blank",
        ]
        assert [event["frames_shown"] for event in (*own[1:7], own[9])] == ["18", "12", "18", "12", "18", "12", "90"]
        fixations.add(int(own[0]["frames_shown"]))
        prefix = "practice/" if row["phase"] == "practice" else ""
        assert int(own[7]["trigger"]) == codes[f"{prefix}{row['operation']}/{row['size']}/off_by_{row['distance']}"]
        assert int(own[8]["trigger"]) == codes[f"{prefix}response/{'correct' if row['correct'] == '1' else 'wrong'}"]
    assert (min(fixations), max(fixations)) == (24, 42)
    assert sum(event["event"] == "rest" for event in log) == 7
    assert Counter(row["block"] for row in rows) == {"": 6, "1": 90, "2": 90, "3": 90, "4": 90}


def test_eeg_keys_alternate_between_participants_and_stay_within_one():
    for participant, out in (("P01", "a"), ("P02", "b"), ("P01", "c")):
        play("arithmetic", participant=participant, out=out, protocol="eeg", seed=ord(out), overrides={"blocks": 1})
    true_keys = [{row["response_key"] for row in trials(out) if row["response"] == "T"} for out in "abc"]
    assert true_keys == [{"f"}, {"j"}, {"f"}]


def test_a_conditions_file_replaces_the_problems(cli):
    example = ROOT / "conditions" / "arithmetic" / "example.csv"
    assert (
        cli("simulate", "arithmetic", "--participants", 1, "--conditions", example, *sets(shuffle_conditions=False))[0]
        == 0
    )
    shown = [",".join(row[name] for name in ("operation", "operand1", "operand2", "shown")) for row in trials()[6:]]
    assert shown == example.read_text(encoding="utf-8").splitlines()[1:]
    assert len(meta()["conditions_sha256"]) == 64
    assert only("data", "*_trials.csv").name == "sub-sim001_ses-1_task-arithmetic_run-1_trials.csv"
