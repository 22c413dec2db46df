"""The ordinary formats of other programs: lists in a cell, no headings, comments, packed files and workbooks."""

import gzip
import json
from pathlib import Path
from random import Random

import openpyxl
import pytest

import analysis
from conditions.config.toml_files import TEMPLATES
from tests.helpers import edit, play, read_csv, trials, tries, write_csv

MAPS = TEMPLATES / "maps"
SUBITIZING = "3,1,540.5,3\n6,1,910.0,5\n2,2,480.5,2\n4,2,620.0,4\n"  # Three are right, in 547 ms on average.
WITH_HEADINGS = "participant,value,condition,rt_ms,response\n" + "".join(f"s1,{row}\n" for row in SUBITIZING.split())


def save(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")
    return name


def messages(results):
    return " ".join(results.problems.query("severity != 'note'")["message"])


def spans(task, sequences, write=str, rules=""):
    rows = [
        {"participant": "a1", "direction": direction, "presented": write(presented), "recalled": write(recalled)}
        for direction, presented, recalled in sequences
    ]
    return analysis.load(write_csv("theirs.csv", rows), map_file=save("map.toml", f'task = "{task}"\n{rules}'))


def span_scores(results, task):
    run = results.summary(task).iloc[0]
    return [run[f"{way}_{name}"] for way in ("forward", "backward") for name in ("correct", "longest", "mean_span")]


@pytest.mark.parametrize(
    "write", [json.dumps, lambda items: repr([*map(str, items)]), lambda items: " ".join(map(str, items))]
)
def test_sequences_as_lists(write):
    sequences = [
        ("forward", [2, 7, 5], [2, 7, 5]),
        ("forward", [8, 1, 6, 3], [8, 1, 6, 3]),
        ("forward", [4, 9, 2, 7, 1], []),
        ("forward", [3, 8, 5, 1, 6], [3, 5, 8, 1, 6]),
        ("backward", [6, 2], [2, 6]),
        ("backward", [9, 4, 7], [7, 4, 9]),
        ("backward", [1, 8, 3, 5], [5]),
    ]
    results = spans("digitspan", sequences, write)
    assert (span_scores(results, "digitspan"), messages(results)) == ([2, 4, 4.5, 2, 3, 3.5], "")


def test_sequences_with_no_separator():
    forward = [(27, 27), (93, 93), (418, 418), (652, 625), (7391, 7391), (2864, 2846)]
    backward = [(51, 15), (38, 83), (926, 629), (174, 417)]
    results = spans("corsi", [*(("forward", *pair) for pair in forward), *(("backward", *pair) for pair in backward)])
    assert (span_scores(results, "corsi"), messages(results)) == ([4, 4, 3.5, 3, 3, 3.0], "")


def test_items_of_two_digits_must_be_declared():
    sequences = [("forward", "1104", "1104"), ("backward", "120310", "100312")]
    assert "characters_per_item" in messages(spans("corsi", sequences))
    results = spans("corsi", sequences, rules="characters_per_item = 2")
    assert (results.trials("corsi")[["length", "correct"]].to_numpy().tolist(), messages(results)) == (
        [[2, 1], [3, 1]],
        "",
    )


@pytest.mark.parametrize("seed", range(tries(3, 40)))
def test_every_way_to_write_a_sequence_scores_alike(seed):
    rng = Random(seed)
    sequences = []
    for length in range(3, 9):
        presented = rng.sample(range(1, 10), length)
        sequences.append(("forward", presented, rng.choice([presented, presented[::-1], presented[:1], []])))
    expected = [[len(presented), presented == recalled] for _, presented, recalled in sequences]
    for separator in ("", "|", " ", ", ", ";"):
        results = spans("digitspan", sequences, lambda items, between=separator: between.join(map(str, items)))
        assert results.trials("digitspan")[["length", "correct"]].to_numpy().tolist() == expected, separator


def test_builders_lists_of_keys():
    text = (
        "first,second,proposed,key_resp.keys,key_resp.corr,key_resp.rt,\n"
        "3,4,12,['left'],1,[0.8],\n"
        "6,7,44,\"['right', 'left']\",1,\"[1.2, 1.9]\",\n"
        "8,9,72,['right'],0,[1.5],\n"
        "2,5,10,['left'],1,[0.7],\n"
        "7,4,26,None,0,,\n"
    )
    results = analysis.load(save("05_verify_lists.csv", text), map_file=MAPS / "psychopy-builder.toml")
    (run,) = results.summary("arithmetic").itertuples()
    assert (run.n_trials, run.accuracy_pct, run.mean_rt_ms, messages(results)) == (5, 60, 900, "")
    assert results.trials("arithmetic")["response"].isna().sum() == 1


def test_a_file_with_no_headings():
    save("11_count.csv", SUBITIZING)
    rules = 'task = "subitizing"\nfile_name = "{participant}_{}"\n'
    for map_file in (None, save("map.toml", rules)):
        assert "headings are missing" in messages(analysis.load("11_count.csv", map_file=map_file))
    save("map.toml", rules + 'headings = ["value", "condition", "rt_ms", "response"]')
    (run,) = analysis.load("11_count.csv", map_file="map.toml").summary("subitizing").itertuples()
    assert (run.participant, run.n_trials, run.accuracy_pct, run.mean_rt_ms) == ("11", 4, 75, 547)
    edit("map.toml", '"condition", ', "")
    assert "has 4 cells, and the map's headings name 3" in messages(analysis.load("11_count.csv", map_file="map.toml"))


@pytest.mark.parametrize("name", ["s1.xpd", "s1.csv.gz", "S1.TSV.GZ"])
def test_expyriments_files_and_packed_ones_are_found_in_a_folder(name):
    Path("theirs").mkdir()
    if name.endswith(".xpd"):
        comments = (
            "#Expyriment 1.0.1, .xpd-file, coding: UTF-8\n" + '#e value,rt_ms,response: "a\n' * 150 + "#s id: 1\n"
        )
        save(f"theirs/{name}", comments + WITH_HEADINGS)
    else:
        text = WITH_HEADINGS.replace(",", "\t") if "TSV" in name else WITH_HEADINGS
        Path("theirs", name).write_bytes(gzip.compress(text.encode("utf-8")))
    results = analysis.load("theirs")
    (run,) = results.summary("subitizing").itertuples()
    assert (run.accuracy_pct, run.mean_rt_ms, messages(results)) == (75, 547, "")


def test_a_bad_cell_under_comments_is_named_by_its_line():
    save("s1.xpd", "#one\n#two\n#three\n" + WITH_HEADINGS.replace("910.0", "slow"))
    assert "Row 6, column rt_ms" in messages(analysis.load("s1.xpd"))


def test_a_packed_file_that_is_cut_short_or_too_large_is_refused(monkeypatch):
    Path("s1.csv.gz").write_bytes(gzip.compress(WITH_HEADINGS.encode("utf-8"))[:-9])
    assert "is damaged" in messages(analysis.load("s1.csv.gz"))
    monkeypatch.setattr("conditions.tables.decoding.MAX_FILE_MB", 1)
    Path("s1.csv.gz").write_bytes(gzip.compress(bytes(3_000_000)))
    assert "unpacks to more than" in messages(analysis.load("s1.csv.gz"))


def test_a_labs_workbook_of_participants_gives_their_details(cli):
    save("theirs/s1.csv", WITH_HEADINGS)
    book = openpyxl.Workbook()
    for row in (["Subject", "Age", "Group"], ["s1", 21, "control"], ["s2", 30, "dyscalculia"]):
        book.active.append(row)
    book.save("theirs/participants.xlsx")
    assert cli("analyze", "theirs", "--out", "out", "--no-report") == (0, "")
    (person,) = read_csv("out/people.csv")
    assert (person["participant"], float(person["age"]), person["group"]) == ("s1", 21, "control")

    save("theirs/participants.tsv", "participant_id\tgroup\nsub-s1\tdyscalculia\n")
    disputed = analysis.load("theirs")
    assert ("Neither was used" in messages(disputed), disputed.people()["group"].isna().all()) == (True, True)

    book.active.append(["S1", 22, "control"])
    book.save("theirs/participants.xlsx")
    assert "has S1 in rows 2 and 4" in messages(analysis.load("theirs"))


def test_builders_operation_span():
    rows = [
        "sets.thisN,sum_resp.corr,sum_resp.rt,letters,recall_box.text,participant",
        ",,,,,7",
        "0,1,1.5,,,7",
        "0,1,2.5,,,7",
        "0,,,\"['F', 'K']\",fk,7",
        "1,1,2.0,,,7",
        "1,0,,,,7",
        "1,0,3.0,,,7",
        "1,,,\"['H', 'J', 'L']\",H L J,7",
    ]
    results = analysis.load(save("7.csv", "\n".join(rows)), map_file=MAPS / "psychopy-builder-ospan.toml")
    (run,) = results.summary("ospan").itertuples()
    assert (run.letters_in_place, run.absolute_score, run.sum_accuracy_pct, messages(results)) == (3, 2, 60, "")


def test_jspsychs_file():
    screens = [("instructions", "", "", 5000, "null")]
    for cue, correct, rt_ms in zip("aaabbab", "1111011", (900, 500, 600, 800, -1, 2000, 1000), strict=True):
        screens.append(("fixation", "", "", "null", "null"))
        screens.append(("test", cue, "true" if correct == "1" else "false", rt_ms, "null" if rt_ms == -1 else "f"))
    rows = [
        {"rt": rt, "stimulus": "<p>+</p>", "response": key, "trial_index": index, "subject_id": "k3", "part": part}
        | {"block": 1 if cue else "", "cue": cue, "correct": correct}
        for index, (part, cue, correct, rt, key) in enumerate(screens)
    ]
    results = analysis.load(write_csv("k3.csv", rows), map_file=MAPS / "jspsych.toml")
    (run,) = results.summary("switching").itertuples()
    assert (run.switch_cost_ms, run.accuracy_pct, messages(results)) == (900 - 550, pytest.approx(600 / 7), "")


def test_each_shipped_map_says_whether_it_has_met_a_real_file():
    heads = {path.name: path.read_text(encoding="utf-8").split("\n\n")[0] for path in MAPS.glob("*.toml")}
    assert len(heads) == 4
    assert [name for name, head in heads.items() if "Not tried on a real file" not in head] == ["opensesame.toml"]
    assert "Tried on" in heads["opensesame.toml"]


def test_the_printed_start_of_a_map_needs_only_filling_in(cli):
    save("theirs.csv", WITH_HEADINGS.replace("value", 'Dots "shown"').replace("rt_ms", "Zeit"))
    status, said = cli("analyze", "theirs.csv", "--task", "subitizing", "--out", "out")
    assert (status, "It still needs these columns: rt_ms, value." in said) == (1, True)
    save("map.toml", said[said.index("# A map for") :])
    edit("map.toml", '# "Zeit" = ""', '"Zeit" = "rt_ms"')
    edit("map.toml", r'# "Dots \"shown\"" = ""', r'"Dots \"shown\"" = "value"')
    assert cli("analyze", "theirs.csv", "--map", "map.toml", "--out", "out") == (0, "")
    assert float(read_csv("out/subitizing_summary.csv")[0]["mean_rt_ms"]) == 547


def test_a_setting_that_the_conditions_file_replaces_is_not_checked(cli):
    numbers = [31, 48, 54, 56, 62, 79]
    write_csv("list.csv", [{"number": number} for number in numbers])
    play("symbolic", protocol="snarc", overrides={"reference": 55}, conditions=Path("list.csv"))
    shown = {(int(row["number"]), row["reference"]) for row in trials() if row["phase"] == "test"}
    assert shown == {(number, "55") for number in numbers}
    status, said = cli("simulate", "symbolic", "--participants", 1, "--protocol", "snarc", "--set", "reference=55")
    assert (status, "digits" in said) == (2, True)


def test_a_conditions_file_with_each_equation_in_one_cell(cli):
    write_csv("list.csv", [{"Problem": text} for text in ("7 × 8 = 54", "12-5=7", "3 + 4 = 7", "6 x 6 = 36")])
    play("arithmetic", conditions=Path("list.csv"))
    names = ("operation", "operand1", "operand2", "shown")
    assert sorted(tuple(row[name] for name in names) for row in trials() if row["phase"] == "test") == [
        ("addition", "3", "4", "7"),
        ("multiplication", "6", "6", "36"),
        ("multiplication", "7", "8", "54"),
        ("subtraction", "12", "5", "7"),
    ]
    edit("list.csv", "12-5=7", "12-5")
    status, said = cli("simulate", "arithmetic", "--participants", 1, "--conditions", "list.csv")
    assert (status, "Row 3" in said, "'12-5'" in said) == (2, True, True)


@pytest.mark.parametrize(
    ("direction", "presented", "recalled", "said"),
    [
        ("backward", "120", "21", "a 0 in front"),
        ("backward", "12", "210", "a 0 in front"),
        ("forward", "472915", "472 915", "never presented"),
        ("forward", "4 7 2", "['4', '7', '2', 'return']", "never presented"),
    ],
)
def test_a_recall_that_may_well_be_right_is_not_scored_as_wrong(direction, presented, recalled, said):
    results = spans("digitspan", [(direction, presented, recalled)])
    assert (results.tasks, said in messages(results)) == ([], True)


def test_builders_none_is_not_the_letters_n_and_o():
    text = "sets.thisN,sum_resp.corr,sum_resp.rt,letters,recall_box.text,participant\n"
    text += "0,1,1.5,,,7\n0,1,2,,,7\n0,,,NO,None,7\n"
    results = analysis.load(save("7.csv", text), map_file=MAPS / "psychopy-builder-ospan.toml")
    assert results.summary("ospan")["letters_in_place"].tolist() == [0]
