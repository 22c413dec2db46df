"""Joined files, workbooks, near misses and a lab's own columns."""

import io
import json
import shutil
import zipfile
from pathlib import Path
from random import Random

import openpyxl
import pytest

import analysis
from analysis.statistics.pipeline import AnalysisRequest, run_pipeline
from conditions.arithmetic.problem import Problem
from conditions.errors import gathered_notices
from conditions.tables import read_conditions, splitting
from experiments.booth.simulated.display import virtual_station
from tests.helpers import only, play, read_csv, stop_after, trials, tries, write_csv

HEADER = "participant,operation,operand1,operand2,shown,response,rt_ms"


def load(text, name="other.csv", **options):
    Path(name).write_bytes(text.encode("utf-8"))
    return analysis.load(name, **options)


def scores(results, name="accuracy_pct"):
    return results.summary("arithmetic").set_index("participant")[name].to_dict() if results.tasks else {}


def messages(results):
    return " ".join(results.problems["message"])


def test_each_header_of_a_joined_file_holds_for_the_rows_under_it():
    results = load(
        f"{HEADER}\nA,subtraction,7,2,5,T,800\n"
        "participant,operation,shown,operand2,operand1,response,rt_ms\nB,subtraction,5,2,7,T,900\n"
        "\ufeffRT ms;Response;Shown;Operand2;Operand1;Operation;Participant;site\r\n950,5;T;5;2;7;subtraction;C;x\r\n"
    )
    assert (scores(results), results.problems.empty) == ({"A": 100, "B": 100, "C": 100}, True)
    assert scores(results, "mean_rt_ms")["C"] == 950.5


@pytest.mark.parametrize("seed", range(tries(6, 12)))
def test_any_way_of_saving_and_joining_runs_gives_the_same_trials_and_row_numbers(seed, monkeypatch):
    rng, lines, expected = Random(seed), [], []
    monkeypatch.setattr(splitting, "PIECE_CHARACTERS", rng.choice([150, 10**6]))
    for person in range(6):
        names, mark = rng.sample([*HEADER.split(","), "note"], 8), rng.choice(",;\t")
        lines.append(mark.join(rng.choice([name, name.upper(), f'"{name}"']) for name in names))
        for _ in range(rng.randint(1, 8)):
            rt_ms, note = rng.randrange(20_000, 300_000) / 100, rng.choice(["", "x", "a, b", "two\nlines", 'a 5" cut'])
            row = dict(
                zip(HEADER.split(","), (f"p{person}", "addition", "2", "3", "5", "T", f"{rt_ms:.2f}"), strict=True)
            )
            row["rt_ms"] = row["rt_ms"].replace(".", "," if mark == ";" else ".")
            row["note"] = '"{}"'.format(note.replace('"', '""'))
            lines += [""] if rng.random() < 0.1 else []
            lines.append(mark.join(row[name] for name in names))
            expected.append((f"p{person}", rt_ms, note, len(lines)))
    line_end = rng.choice(["\n", "\r\n", "\r"])
    results = load(line_end.join(lines) + line_end)
    found = (
        results.trials("arithmetic")
        .fillna({"note": ""})
        .assign(row=run_pipeline(AnalysisRequest(paths=[Path("other.csv")])).trials["arithmetic"].trials["_row"])
    )
    assert list(found[["participant", "rt_ms", "note", "row"]].itertuples(index=False, name=None)) == expected
    assert results.problems.empty


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_escaped_text_is_read_back_as_it_was_whatever_the_line_ends(line_end, cli):
    path = play("subitizing", overrides={"trials": 2}, arm="x").files.trials
    path.write_bytes(path.read_bytes().replace(b",x,", b",'-3,").replace(b"\n", line_end.encode()))
    assert analysis.load("data").summary("subitizing")["arm"].tolist() == ["-3"]
    assert cli("bids", "data", "--out", "bids")[0] == 0
    assert {row["arm"] for row in read_csv(only("bids", "*_events.tsv"), "\t")} == {"-3"}


def test_a_stray_quote_is_named_and_the_rest_of_the_batch_goes_on():
    Path("data").mkdir()
    for name, note in (("a", ""), ("b", '"late'), ("c", "")):
        rows = "".join(f"{name},addition,2,3,5,T,800,{cell}\n" for cell in ("", note, "", ""))
        Path(f"data/{name}.csv").write_text(f"{HEADER},note\n{rows}", encoding="utf-8")
    results = analysis.load("data")
    assert scores(results, "n_trials") == {"a": 4, "c": 4}
    assert [(Path(one.file).name, one.message[:33]) for one in results.problems.itertuples()] == [
        ("b.csv", 'Row 3 has a " that is never close')
    ]


def test_no_message_says_left_out_of_a_run_that_is_in_the_results():
    path = play("arithmetic").files.trials
    shutil.copy(path, "data/backup.csv")
    path.write_bytes(path.read_bytes().replace(b"addition", b"adding", 1))
    results = analysis.load("data")
    assert (scores(results, "n_trials"), "left out" in messages(results)) == ({"P1": 90}, False)
    assert "backup.csv" in messages(results)


@pytest.mark.parametrize("bad_row", [",addition,2,3,5,T,800", "B,addition,2,3,5,T,800,5"])
def test_a_row_that_cannot_say_whose_it_is_keeps_out_both_runs_beside_it(bad_row):
    rows = [f"{name},addition,2,3,5,T,800" for name in "ABCD"]
    results = load("\n".join([HEADER, *rows[:2], bad_row, *rows[2:], ""]))
    assert list(scores(results)) == ["A", "D"]
    assert all(f"Row 4 may belong to {name}'s run" in messages(results) for name in "BC")


def test_every_run_that_a_bad_cell_keeps_out_is_named_however_many_there_are():
    results = load("\n".join([HEADER, *(f"p{at},addition,2,3,5,T,slow" for at in range(50)), ""]))
    assert sorted(results.problems["row"]) == list(range(2, 52))


def workbook(change):
    book = openpyxl.Workbook()
    book.active.append(HEADER.split(","))
    book.active.append(["A", "addition", 2, 3, 5, "T", 800])
    change(book.active)
    book.save("other.xlsx")
    return analysis.load("other.xlsx")


def test_a_formatted_empty_cell_far_away_costs_nothing_and_a_filled_one_is_refused():
    assert scores(workbook(lambda sheet: setattr(sheet["XFD1048576"], "number_format", "0.0"))) == {"A": 100}
    assert "row 1048576 and column XFD" in messages(workbook(lambda sheet: sheet.__setitem__("XFD1048576", 1)))


@pytest.mark.parametrize(
    ("cell", "value", "said"),
    [("G2", "=400*2", "Open the file in a spreadsheet and save it"), ("F2", "#REF!", "'#REF!' is not one of T, F")],
)
def test_a_formula_with_no_value_never_passes_for_an_empty_cell(cell, value, said):
    results = workbook(lambda sheet: sheet.__setitem__(cell, value))
    assert (results.tasks, said in messages(results)) == ([], True)


@pytest.mark.parametrize(("saved", "mean_ms"), [(b"800", {"A": 800}), (b"0", {})])
def test_a_formulas_saved_value_is_used_unless_it_is_a_placeholder(saved, mean_ms):
    workbook(lambda sheet: sheet.__setitem__("G2", "=400*2"))
    with zipfile.ZipFile(io.BytesIO(Path("other.xlsx").read_bytes())) as old, zipfile.ZipFile("other.xlsx", "w") as new:
        for name in old.namelist():
            new.writestr(
                name, old.read(name).replace(b"<v />", b"<v>%b</v>" % saved).replace(b"<v></v>", b"<v>%b</v>" % saved)
            )
    assert scores(analysis.load("other.xlsx"), "mean_rt_ms") == mean_ms


def test_a_near_miss_is_told_the_nearest_task_what_it_lacks_and_the_way_on():
    said = messages(load("subject,operation,operand1,operand2,shown,key,rt\nA,addition,2,3,5,t,800\n"))
    assert all(part in said for part in ("as arithmetic", "participant, rt_ms, response", "--map"))


def test_task_settles_a_table_that_fits_two(cli):
    text = f"{HEADER},value\nA,addition,2,3,5,T,800,3\n"
    assert "fit arithmetic and subitizing. Say which with --task" in messages(load(text))
    assert cli("analyze", "other.csv", "--task", "arithmetic", "--out", "out") == (0, "")
    assert read_csv("out/arithmetic_trials.csv")[0]["lab_value"] == "3"
    status, said = cli("analyze", "other.csv", "--task", "arithmetc", "--out", "out")
    assert (status, "Did you mean 'arithmetic'" in said) == (2, True)


def test_a_labs_columns_are_carried_to_every_table_as_text(cli):
    own = {"Item ID": "007", "z": "-1.5", "=cmd()": "=1+1", "onset": "3", "RT (ms)": "5", "Z ": "2"}
    write_csv(
        "other.csv", [dict(zip(HEADER.split(","), ["A", "addition", "2", "3", "5", "T", "800"], strict=True)) | own]
    )
    carried = {"item_id": "007", "z": "-1.5", "cmd": "'=1+1", "lab_onset": "3", "lab_rt_ms": "5", "z_2": "2"}
    study = 'name = "S"\nseed = 1\narms.all.visits = [{ timepoint = "one", steps = ["arithmetic"] }]\n'
    Path("study.toml").write_text(f"{study}share.trial_columns = {list(carried)}", encoding="utf-8")
    assert (
        cli("analyze", "other.csv", "--out", "out")
        == cli("bids", "--ids-are-codes", "other.csv", "--out", "bids")
        == (0, "")
    )
    for row in (read_csv("out/arithmetic_trials.csv")[0], read_csv(only("bids/sub-A", "*_beh.tsv"), "\t")[0]):
        assert row.items() >= carried.items()
    assert {row["column"] for row in read_csv("out/dictionary.csv")} >= carried.keys()


def test_a_run_with_a_labs_columns_in_its_own_file_resumes_and_scores():
    files = play("subitizing", station=stop_after(virtual_station(), 3), overrides={"trials": 5}).files
    lines = [line.rsplit(",", 2) for line in files.trials.read_text(encoding="utf-8").splitlines()]
    cells = ["site", "north", "north", "north"]
    files.trials.write_bytes(
        "".join(f"{a},{cell},{b},{c}\n" for (a, b, c), cell in zip(lines, cells, strict=True)).encode()
    )
    files.meta.write_text(json.dumps(json.loads(files.meta.read_bytes()) | {"lab_columns": ["site"]}), encoding="utf-8")
    assert play("subitizing", resume=True).complete
    assert [row["site"] for row in trials()] == [*cells[1:], "", ""]
    assert analysis.load("data").trials("subitizing")["site"].count() == 3


def test_a_files_own_correct_column_that_disagrees_is_reported():
    results = load(f"{HEADER},correct\nA,addition,2,3,5,T,800,1\nA,addition,2,3,5,T,800,0\n")
    assert (scores(results), messages(results)[:38]) == ({"A": 100}, "Row 3, column correct: 1 cell(s) diffe")


def test_the_columns_that_read_conditions_does_not_use_are_named():
    row = {"operation": "addition", "operand1": 1, "operand2": 2, "shown": 3, "Item ID": "a", "empty": ""}
    with gathered_notices() as notices:
        read_conditions(write_csv("own.csv", [row]), Problem)
    assert notices == ["The task does not use these columns of own.csv, and they are not saved: Item ID."]


def test_a_row_whose_values_are_also_names_of_columns_is_no_header():
    def add_words(sheet):
        sheet["H1"], sheet["I1"], sheet["H2"], sheet["I2"] = "key", "feedback", "left", "correct"

    assert scores(workbook(add_words)) == {"A": 100}


@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_a_file_joined_to_one_that_lacks_its_last_line_end(mark):
    rows = "{0},addition,2,2,4,T,800\n{0},addition,2,3,5,F,900"
    text = f"{HEADER}\n{rows.format('A')}{mark}{HEADER}\n{rows.format('B')}\n"
    assert scores(load(text)) == {"A": 50, "B": 50}
    assert "Row 6, column rt_ms" in messages(load(text + "B,addition,2,4,6,T,slow\n"))
    assert "Row 3 runs on into another header" in messages(load(text.replace(f"900{mark}part", "900trial,part")))


@pytest.mark.parametrize("trials", [1, 2])
def test_a_table_above_the_header_is_not_skipped_as_a_title(trials):
    above = "id,op,a,b,c,key,time\n" + "Z,addition,2,2,4,T,800\n" * trials
    results = load(f"{above}{HEADER}\nA,addition,2,2,4,T,800\n")
    assert f"Rows 1 to {trials + 1}, above the header" in messages(results)


@pytest.mark.parametrize("mark", ",;")
def test_a_note_of_several_lines_may_hold_the_delimiter(mark):
    text = f'{HEADER},note\nA,addition,2,2,4,T,800,"tired, slow, late, cold, sad\nok"\nA,addition,2,3,5,F,900,\n'
    assert scores(load(text.replace(",", mark))) == {"A": 50}


@pytest.mark.parametrize("slip", ["ANN", "Ann.", "\uff21nn"])
def test_an_id_that_is_mistyped_in_one_row_is_named(slip):
    assert "look alike" in messages(load(f"{HEADER}\nAnn,addition,2,2,4,T,800\n{slip},addition,2,3,5,T,800\n"))


def test_one_trial_that_a_sort_put_above_the_header_is_not_a_title():
    assert "Row 1, above the header" in messages(load(f"Z,addition,2,2,4,T,800\n{HEADER}\nA,addition,2,2,4,T,800\n"))


@pytest.mark.parametrize("title", ["", 'On the 24" screen\n'])
def test_a_heading_may_have_two_lines(title):
    text = f'{title}"IQ\n(WAIS)",{HEADER}\n104,A,addition,2,2,4,T,800\n104,A,addition,2,3,5,F,900\n'
    assert scores(load(text)) == {"A": 50}
