"""Files as people really save them."""

import csv
import io
import re
import shutil
from pathlib import Path
from random import Random

import openpyxl
import pandas as pd
import pytest
import xlwt

import analysis
from conditions.arithmetic.problem import Problem
from conditions.errors import NumboothError
from conditions.tables.reading import read_conditions
from tests.helpers import ROOT, TASKS, copy_runs, only, play, read_csv, simulate, tries, write_csv

FEW = ("arithmetic", "ospan")
NUMBER = re.compile(r"-?\d+\.\d+")
FLAGS = ("correct", "simulated", "frame_locked", "timed_out", "flash_ok", "training")


def as_text(rows, delimiter=",", **options):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, **options).writerows(rows)
    return buffer.getvalue()


def german(cell):
    decimals = len(cell.partition(".")[2])
    return f"{float(cell):,.{decimals}f}".translate(str.maketrans(",.", ".,")) if NUMBER.fullmatch(cell) else cell


def as_xlsx(rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Notes"])
    sheet = book.create_sheet()
    for row in rows:
        sheet.append([float(cell) if re.fullmatch(r"-?[\d.]+", cell) else cell or None for cell in row])
    book.save(buffer)
    return buffer.getvalue()


def as_xls(rows):
    book, buffer = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("data")
    for down, row in enumerate(rows):
        for across, cell in enumerate(row):
            sheet.write(down, across, float(cell) if re.fullmatch(r"-?[\d.]+", cell) else cell)
    book.save(buffer)
    return buffer.getvalue()


def as_ods(rows):
    buffer = io.BytesIO()
    pd.read_excel(io.BytesIO(as_xlsx(rows)), sheet_name=1, engine="openpyxl").to_excel(
        buffer, engine="odf", index=False
    )
    return buffer.getvalue()


def worded(rows, yes, no):
    return [
        rows[0],
        *(
            [
                {"1": yes, "0": no}.get(cell, cell) if name in FLAGS else cell
                for name, cell in zip(rows[0], row, strict=True)
            ]
            for row in rows[1:]
        ),
    ]


SAVED_AS = {
    "semicolons and decimal commas": lambda rows: as_text([map(german, row) for row in rows], ";").encode(),
    "quoted decimal commas": lambda rows: as_text(
        [[re.sub(r"^(\d+)\.(\d+)$", r"\1,\2", cell) for cell in row] for row in rows], quoting=csv.QUOTE_ALL
    ).encode(),
    "BOM": lambda rows: as_text(rows).encode("utf-8-sig"),
    "UTF-16 with tabs": lambda rows: as_text(rows, "\t").encode("utf-16"),
    "cp1252": lambda rows: as_text(rows).encode("cp1252", "replace"),
    "old Mac line ends": lambda rows: as_text(rows, lineterminator="\r").encode(),
    "no last line end": lambda rows: as_text(rows, lineterminator="\n").rstrip().encode(),
    "xlsx": as_xlsx,
    "xls": as_xls,
    "ods": as_ods,
    "blank rows": lambda rows: as_text(
        [rows[0], [], *rows[1:3], [""] * len(rows[0]), *rows[3:], []], lineterminator="\n"
    ).encode(),
    "trailing empty column": lambda rows: as_text([[*row, ""] for row in rows]).encode(),
    "title": lambda rows: as_text([["Study 1, booth 2"], [], *rows], ";").encode(),
    "TRUE for 1": lambda rows: as_text(worded(rows, "TRUE", "FALSE"), lineterminator="\n").encode(),
    "WAHR for 1": lambda rows: as_text(worded(rows, "WAHR", "FALSCH")).encode(),
    "headers in another case": lambda rows: as_text([[f" {name.upper()}" for name in rows[0]], *rows[1:]]).encode(),
    "columns reversed": lambda rows: as_text([row[::-1] for row in rows]).encode(),
}


def cells(path):
    return list(csv.reader(io.StringIO(path.read_text(encoding="utf-8"))))


def copy_of(cohort, task="arithmetic", participant="sim001"):
    return Path(shutil.copy(only(cohort, f"sub-{participant}_*{task}*trials.csv"), "."))


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_resaved_file_gives_the_same_result(cohort, form):
    first = list(SAVED_AS).index(form)
    for task in (TASKS * 3)[first : first + tries(1, len(TASKS))]:
        path = copy_of(cohort, task)
        clean = analysis.load(path).summary(task)
        path.write_bytes(SAVED_AS[form](cells(path)))
        results = analysis.load(path)
        assert results.problems.empty, results.problems.to_dict("records")
        pd.testing.assert_frame_equal(results.summary(task), clean)
    example = ROOT / "conditions" / "arithmetic" / "example.csv"
    Path("own.csv").write_bytes(SAVED_AS[form](cells(example)))
    assert list(read_conditions(Path("own.csv"), Problem).values()) == list(read_conditions(example, Problem).values())


@pytest.mark.parametrize(
    ("participant", "mangled"),
    [("007", "7"), ("1e5", "1.00E+05"), ("1-2", "01-Feb"), ("MAR1", "Mar-01"), ("Иван", "????")],
)
def test_a_mangled_id_is_restored_from_the_file_name(participant, mangled):
    path = play("subitizing", participant=participant).files.trials
    write_csv(path, [row | {"participant": mangled} for row in read_csv(path)])
    results = analysis.load("data")
    assert results.summary("subitizing")["participant"].tolist() == [participant]
    assert f"restored to '{participant}'" in results.problems["message"][0]


def test_a_corrected_id_is_kept_and_noted():
    path = play("subitizing", participant="007").files.trials
    write_csv(path, [row | {"participant": "008"} for row in read_csv(path)])
    results = analysis.load("data")
    assert (results.summary("subitizing")["participant"][0], results.problems["severity"][0]) == ("008", "warning")


def times(*cells):
    rows = [{"participant": "x", "value": 1, "response": 1, "rt_ms": cell, "note": "-"} for cell in cells]
    return analysis.load(write_csv("other.csv", rows, ";"))


@pytest.mark.parametrize(
    ("others", "meant"),
    [(["812,5"], 1234), (["812.5"], 1.234), (["812", "950"], 1234), (["1.234.567"], 1234)],
)
def test_an_ambiguous_number_is_settled_from_its_column(others, meant):
    assert times("1.234", *others).trials("subitizing")["rt_ms"][0] == meant


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("1.234", "could be 1.234 or 1234"),
        ("01. Mai", "date"),
        ("2026-05-01", "date"),
        ("fast", "not a number"),
        ("-3", "below 0"),
        ("inf", "not a number"),
    ],
)
def test_a_cell_that_cannot_be_settled_is_named(cell, message):
    results = times(cell)
    assert results.tasks == []
    assert re.match(f"Row 2, column rt_ms: '{re.escape(cell)}'.*{message}", results.problems["message"][0])
    assert results.problems["row"][0] == 2


@pytest.mark.parametrize("task", tries(FEW, TASKS))
def test_a_row_torn_at_any_byte_is_reported_and_never_read(cohort, task):
    path = copy_of(cohort, task)
    *lines, last = path.read_bytes().splitlines(keepends=True)[:28]
    path.write_bytes(b"".join(lines))
    whole = analysis.load(path)
    expected, notes = whole.summary(task), whole.problems["message"].tolist()
    assert all("is in no figure across people" in note for note in notes)
    inside_a_character = [at + 1 for at, byte in enumerate(last) if byte > 0xC0]
    anywhere = [*Random(task).sample(range(1, len(last) - 1), 12), 1, len(last) - 3]
    for cut in {len(last) - 2, *inside_a_character[: tries(1, 99)], *anywhere[: tries(1, 14)]}:
        path.write_bytes(b"".join(lines) + last[:cut] + bytes(cut % 2 * 30))
        results = analysis.load(path)
        pd.testing.assert_frame_equal(results.summary(task), expected)
        added = results.problems[~results.problems["message"].isin(notes)]
        assert added[["row", "severity"]].to_numpy().tolist() == [[len(lines) + 1, "error"]]


def test_another_programs_torn_number_is_not_read_as_a_shorter_one():
    Path("other.csv").write_text("participant,value,response,rt_ms\nx,1,1,800\nx,1,1,1000\nx,1,1,12", encoding="utf-8")
    results = analysis.load("other.csv")
    assert (results.summary("subitizing")["mean_rt_ms"][0], results.problems["row"][0]) == (900, 4)


def test_a_messy_folder_counts_each_run_once_and_lists_the_rest(cohort, cli):
    copy_runs(cohort, FEW)
    assert cli("analyze", "data", "--out", "data/results")[0] == 0
    clean = {task: read_csv(f"data/results/{task}_summary.csv") for task in FEW}
    original = only("data/sub-sim002", "*ospan*trials.csv")
    shutil.copy(original, "data/Copy of it.csv")
    shutil.copytree("data/sub-sim003", "data/z-backup/sub-sim003")
    Path("data/earlier.csv").write_bytes(b"".join(original.read_bytes().splitlines(keepends=True)[:9]))
    for name in ("~$book.xlsx", "._" + original.name, "shopping.csv", "photo.png"):
        Path("data", name).write_text("item,price\ntea,2\n", encoding="utf-8")
    assert cli("analyze", "data", original, "--out", "again", "--no-report")[0] == 0
    assert {task: read_csv(f"again/{task}_summary.csv") for task in FEW} == clean
    listed = {Path(row["file"]).name for row in read_csv("again/problems.csv")}
    assert listed >= {
        "Copy of it.csv",
        "earlier.csv",
        "~$book.xlsx",
        "._" + original.name,
        "shopping.csv",
        "photo.png",
        "wide.csv",
        "ospan_trials.csv",
    }


def test_all_tasks_in_one_combined_file_with_a_run_pasted_twice(cohort):
    paths, apart = sorted(cohort.glob("sub-sim00[12]/*_trials.csv")), analysis.load(cohort.glob("sub-sim00[12]"))
    results = analysis.load(write_csv("everything.csv", [row for path in (*paths, paths[0]) for row in read_csv(path)]))
    for task in TASKS:
        pd.testing.assert_frame_equal(
            results.summary(task).drop(columns="file"), apart.summary(task).drop(columns="file")
        )
    assert results.problems["message"].tolist() == ["96 row(s) repeat an earlier trial and were counted once."]


def test_bad_files_never_stop_the_batch_or_vanish(cli):
    simulate("arithmetic", count=6)
    paths = sorted(Path("data").rglob("*arithmetic*trials.csv"))
    paths[0].write_bytes(b"")
    paths[1].write_bytes(Random(0).randbytes(5000))
    paths[2].write_bytes(paths[2].read_bytes().replace(b"addition", b"modulo", 1))
    write_csv(paths[3], [{name: cell for name, cell in row.items() if name != "shown"} for row in read_csv(paths[3])])
    paths[4].unlink()
    with Path("data/huge.csv").open("wb") as file:
        file.truncate(501 * 10**6)
    status, said = cli("analyze", "data", "gone", "--out", "out", "--no-report")
    assert (status, "problems.csv" in said) == (1, True)
    assert [row["participant"] for row in read_csv("out/arithmetic_summary.csv")] == ["sim006"]
    errors = " ".join(
        f"{row['file']} {row['message']}" for row in read_csv("out/problems.csv") if row["severity"] == "error"
    )
    for cause in (
        *(f"sim00{number}" for number in range(1, 6)),
        "empty",
        "'modulo' is not one of",
        "column(s) shown",
        "limit is 500 MB",
        "gone",
    ):
        assert cause in errors


@pytest.mark.parametrize("task", tries(TASKS[::3], TASKS))
def test_random_damage_is_survived_and_never_changes_a_score_in_silence(cohort, task):
    path, rng = copy_of(cohort, task), Random(task)
    rows = cells(path)
    clean = analysis.load(path).summary(task)
    main = [
        name for name in ("accuracy_pct", "mean_rt_ms", "sum_accuracy_pct", "n_trials", "complete") if name in clean
    ]
    free_text = {"run_id", "protocol", "participant"}
    for _ in range(tries(2, 40)):
        damaged = [list(row) for row in rows]
        row, column = rng.randrange(1, len(rows)), rng.randrange(len(rows[0]))
        damaged[row][column] = rng.choice(["#VALUE!", "1,5,", "12/03/2026", "1e999", "\x1b", '"', "=A1"])
        path.write_text(as_text(damaged, lineterminator="\n"), encoding="utf-8")
        results = analysis.load(path)
        same = results.tasks == [task] and results.summary(task)[main].equals(clean[main])
        assert same or not results.problems.empty or rows[0][column] in free_text, (
            rows[0][column],
            damaged[row][column],
        )


def test_only_the_needed_columns_under_any_name(cohort):
    needed = {
        "arithmetic": "operation operand1 operand2 shown response rt_ms",
        "ospan": "set kind correct presented recalled",
        "subitizing": "value response rt_ms",
        "relational": "layer category truth response rt_ms",
    }
    for task, names in needed.items():
        rows = [
            row
            for path in sorted(cohort.rglob(f"*{task}*trials.csv"))
            for row in read_csv(path)
            if row["phase"] == "test"
        ]
        bare = analysis.load(
            write_csv("theirs.csv", [{name: row[name] for name in ("participant", *names.split())} for row in rows])
        ).summary(task)
        full, scores = (
            analysis.load(cohort.rglob(f"*{task}*trials.csv")).summary(task),
            ["letters_in_place", "sum_accuracy_pct"] if task == "ospan" else ["accuracy_pct", "mean_rt_ms"],
        )
        pd.testing.assert_frame_equal(
            bare[["participant", "complete", *scores]], full[["participant", "complete", *scores]]
        )
        assert bare["dropped_trials_pct"].isna().all()


def test_a_bad_conditions_cell_is_named():
    Path("own.csv").write_text("operation,operand1,operand2,shown\n\naddition,1,[1+1],3\n", encoding="utf-8")
    with pytest.raises(NumboothError, match=r"Row 3, column operand2: '\[1\+1\]' is not a number"):
        read_conditions(Path("own.csv"), Problem)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: [rows[0] | {"participant": "SIM001."}, *rows[1:]], "Row 2, column participant: it differs"),
        (lambda rows: [*rows, {"participant": "Total", "rt_ms": 99999}], "Row 98 is a spreadsheet's summary"),
        (lambda rows: [rows[0] | {"rt_ms": "n/a"}, *rows[1:]], "Row 2, column rt_ms: 1 answer(s) have no time"),
    ],
)
def test_small_edits_are_repaired_with_a_warning(cohort, change, message):
    path = copy_of(cohort)
    clean = analysis.load(path).summary("arithmetic")
    results = analysis.load(write_csv(path, change(read_csv(path))))
    pd.testing.assert_frame_equal(results.summary("arithmetic"), clean)
    assert set(results.trials("arithmetic")["participant"]) == {"sim001"}
    assert [(row.severity, row.message[: len(message)]) for row in results.problems.itertuples()] == [
        ("warning", message)
    ]


def theirs(participant="x", rt_ms=800, **columns):
    return [
        {"participant": participant, "value": value, "response": value, "rt_ms": rt_ms, **columns} for value in (1, 2)
    ]


def test_other_programs_runs_are_told_apart():
    for rows in (
        theirs(timepoint="pre") + theirs(rt_ms=700, timepoint="post"),
        theirs("a", run_id=1) + theirs("b", 700, run_id=1),
    ):
        assert analysis.load(write_csv("other.csv", rows)).summary("subitizing")["mean_rt_ms"].tolist() == [800, 700]
    named = write_csv("sub-x_ses-2_task-subitizing_run-3_trials.csv", theirs())
    assert analysis.load(named).summary("subitizing")[["session", "run"]].to_numpy().tolist() == [[2, 3]]


@pytest.mark.parametrize(
    ("rows", "severity", "message"),
    [
        (theirs(rt_ms=0.8), "error", "seems to be in seconds"),
        (theirs() + theirs(""), "error", "column participant"),
        (
            [{"participant": "x", "set": 1, "kind": "recall", "correct": "", "presented": "F,KL", "recalled": "FK"}],
            "error",
            "must be single letters",
        ),
        (
            [{"participant": "x", "set": 1, "kind": "recall", "correct": "", "presented": "FKL", "recalled": "F L"}],
            "error",
            "may stand for a blank",
        ),
    ],
)
def test_what_would_be_scored_wrongly_is_named(rows, severity, message):
    results = analysis.load(write_csv("other.csv", rows))
    assert (results.problems["severity"][0], bool(results.tasks)) == (severity, severity == "warning")
    assert message in results.problems["message"][0]


def test_a_second_sheet_of_trials_is_not_dropped_in_silence():
    with pd.ExcelWriter("both.xlsx") as book:
        for name in "ab":
            pd.DataFrame(theirs(name)).to_excel(book, sheet_name=name)
    assert "tables on the sheets a, b" in analysis.load("both.xlsx").problems["message"][0]
