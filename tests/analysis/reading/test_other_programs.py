"""Maps, and E-Prime's logs."""

import shutil
import statistics
from pathlib import Path

import pytest

import analysis
from conditions.config.toml_files import TEMPLATES
from conditions.errors import NumboothError
from tests.helpers import edit, play, read_csv

OPENSESAME, BUILDER = (TEMPLATES / "maps" / name for name in ("opensesame.toml", "psychopy-builder.toml"))
BUILDER_CSV = (
    "\ufefffirst,second,proposed,trials.thisN,key_resp.keys,key_resp.corr,key_resp.rt,participant,session,date,\r\n"
    ",,,,,,,7,001,2024-03-01,\r\n"
    "7,8,56,0,left,1,0.8125,7,001,2024-03-01,\r\n"
    "6,9,52,1,left,0,1.234,7,001,2024-03-01,\r\n"
    "3,4,13,2,right,1,1.1875,7,001,2024-03-01,\r\n"
    "2,5,10,3,None,0,,7,001,2024-03-01,\r\n"
)
OPENSESAME_CSV = "subject_nr,format,problem,response,response_time,size\n" + "".join(
    f"{subject},{trial}\n"
    for subject in (1, 2)
    for trial in ("digit,9-4=5,a,800,small", "word,one + one = two,l,900,small", "digit,4 x 9 = 35,L,700,large")
)


def mapped(text, map_file, name="theirs.csv"):
    Path("data").mkdir(exist_ok=True)
    Path("data", name).write_bytes(text.encode("utf-8"))
    return analysis.load("data", map_file=map_file)


def errors(results):
    return " ".join(results.problems.query("severity == 'error'")["message"])


def test_builders_output_beside_our_own_files():
    play("arithmetic")
    results = mapped(BUILDER_CSV, BUILDER, "007_verify_2024-03-01_09h30.12.345.csv")
    summary = results.summary("arithmetic")[["participant", "n_trials"]]
    assert summary.to_numpy().tolist() == [["007", 4], ["P1", 90]]
    assert results.summary("arithmetic").loc[0, ["accuracy_pct", "mean_rt_ms"]].tolist() == [50, 1000]
    assert results.trials("arithmetic")["trials_thisn"][:4].tolist() == list("0123")
    assert results.problems["message"].tolist() == ["The map's keep and drop rules took 4 row(s), and not the other 1."]


@pytest.mark.parametrize(
    ("odd", "even"),
    [
        ('participants = "odd"', 'participants = "even"'),
        ('participants = ["001"]', "participants = [2]"),
        ("where = { subject_nr = 1 }", 'where = { subject_nr = ["2"] }'),
    ],
)
def test_counterbalanced_keys(odd, even):
    shutil.copy(OPENSESAME, "map.toml")
    edit("map.toml", '\nparticipants = "odd"', f"\n{odd}")
    edit("map.toml", '\nparticipants = "even"', f"\n{even}")
    results = mapped(OPENSESAME_CSV, "map.toml")
    assert results.trials("arithmetic")[["operation", "shown", "response"]].to_numpy().tolist() == [
        [operation, shown, response]
        for responses in ("TF", "FT")
        for operation, shown, response in zip(("subtraction", "multiplication"), (5, 35), responses, strict=True)
    ]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("2,digit,9-4=5,a", "2,digit,9-4=5,f", "Row 5: the map has no value for response 'f'"),
        ("2,digit,9-4=5", "2,digit,nine-4=5", "Row 5: 'nine-4=5' is not of the form"),
        ("2,digit,9-4=5,a,800", "2,digit,9-4=5,a,slow", "Row 5, column rt_ms: 'slow' is not a number"),
    ],
)
def test_a_row_that_does_not_fit_keeps_only_its_own_run_out(old, new, said):
    results = mapped(OPENSESAME_CSV.replace(old, new), OPENSESAME)
    assert (results.summary("arithmetic")["participant"].tolist(), errors(results)[: len(said)]) == (["1"], said)


def test_a_file_that_lacks_a_mapped_column_or_name_is_refused_and_others_go_on():
    mapped(OPENSESAME_CSV.replace("response_time", "rt"), OPENSESAME, "older.csv")
    results = mapped(OPENSESAME_CSV, OPENSESAME)
    assert (len(results.summary("arithmetic")), errors(results)) == (
        2,
        "It lacks the column(s) response_time, which the map names.",
    )
    assert "not of the form '{participant}_verify_{}'" in errors(mapped(BUILDER_CSV, BUILDER, "pilot.csv"))


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ('"participant"', '"participnt"', "did you mean 'participant'"),
        ("[rename]", "[renam]", "Did you mean 'rename'"),
        ('"lab_size"', '"shown"', "'shown' is made twice"),
        ('task = "arithmetic"', 'task = "sums"', "no task 'sums'"),
    ],
)
def test_a_mistake_in_the_map_is_refused_before_anything_is_read(cli, old, new, said):
    shutil.copy(OPENSESAME, "map.toml")
    edit("map.toml", old, new)
    status, message = cli("analyze", ".", "--map", "map.toml", "--out", "out")
    assert (status, said in message, Path("out").exists()) == (2, True, False)


def test_faulkenberrys_digit_trials_score_from_the_untouched_files(real_data, cli):
    folder = real_data / "arithmetic-faulkenberry"
    assert cli("analyze", folder, "--map", OPENSESAME, "--out", "out") == (0, "")
    theirs = [row for path in sorted(folder.glob("*.csv")) for row in read_csv(path) if row["format"] == "digit"]
    ours = read_csv("out/arithmetic_trials.csv")
    assert [(row["correct"], row["lab_size"]) for row in ours] == [(row["correct"], row["size"]) for row in theirs]
    summary = read_csv("out/arithmetic_summary.csv")
    assert len(summary) == 8
    for run in summary:
        times = [
            float(row["response_time"])
            for row in theirs
            if (row["subject_nr"], row["correct"]) == (run["participant"], "1")
        ]
        assert (float(run["accuracy_pct"]), float(run["mean_rt_ms"])) == pytest.approx(
            (100 * len(times) / 144, statistics.mean(times))
        )


def frame(**values):
    lines = "".join(f"\t{name.replace('_', '.')}: {value}\r\n" for name, value in values.items())
    return f"\tLevel: 3\r\n\t*** LogFrame Start ***\r\n{lines}\t*** LogFrame End ***\r\n"


def eprime_log(partial_score):
    """Two sets. In the second a sum times out, and F is entered after Clear and Blank."""
    log = "*** Header Start ***\r\nExperiment: Operation Span\r\nSubject: 12\r\nSession: 2\r\n*** Header End ***\r\n"
    for block, times, clicks in (
        ("", (900, 800), ["K", "F"]),
        ("1", (0, 700), ["K", "Clear", "Blank", "InvalidResponse", "F"]),
    ):
        for letter, time_ms in zip("KF", times, strict=True):
            log += frame(**{f"showProblem{block}_RT": time_ms, f"OPERATION{block}_ACC": 1}) + frame(
                letterstimuli=letter
            )
        log += "".join(frame(WordSelection=one) for one in (*clicks, "Enter"))
        log += frame(Procedure=f"BlockProc{block}", PracticeMode="No", mathtime=3000)
    return log + frame(
        Procedure="SessionProc", OspanPartialScore=partial_score, OspanAbsoluteScore=2, SpeedErrorTotal=1
    )


def load_log(text):
    Path("span-12-2.txt").write_text(text, encoding="utf-16", newline="")
    results = analysis.load("span-12-2.txt")
    names = ["participant", "session", "complete", "letters_in_place", "sum_timeouts"]
    said = results.problems.query("severity != 'note'")["message"].tolist()
    return results.summary("ospan")[names].to_numpy().tolist() if results.tasks else [], said


def test_an_eprime_log_is_scored_from_its_trials_and_compared_with_its_totals():
    assert load_log(eprime_log(3)) == ([["12", 2, 1, 3, 1]], [])
    assert load_log(eprime_log(4))[1] == [
        "The file's own letters_in_place is 4. Ours, from its trials, is 3, and was used."
    ]


def test_a_log_that_was_cut_short_or_is_of_another_task_says_so():
    runs, (said,) = load_log(eprime_log(3).partition("Blank")[0])
    assert (runs, "ends before the task did" in said) == ([["12", 2, 0, 2, 0]], True)
    runs, (said,) = load_log(eprime_log(3).replace("OPERATION", "SENTENCE"))
    assert (runs, "not of a task that Numbooth can import" in said) == ([], True)


def test_real_logs_among_eprimes_other_files(real_data):
    folder = real_data / "ospan-baker"
    shutil.copytree(folder / "raw", "data", copy_function=shutil.copyfile)
    Path("data").chmod(0o755)
    for name in (
        "Operation Span 2.0-740-1.edat2",
        "Operation Span 2.0-9-1.edat2",
        "Operation Span 2.0.es2",
        "x.wndpos",
    ):
        Path("data", name).write_bytes(b"\xd0\xcf\x11\xe0")
    results = analysis.load("data")
    assert [Path(file).name for file in results.problems.query("severity != 'note'")["file"]] == [
        "Operation Span 2.0-9-1.edat2"
    ]
    ours, rows = results.summary("ospan").set_index("participant"), results.trials("ospan")
    names = {
        "letters_in_place": "OspanPartialScore",
        "absolute_score": "OspanAbsoluteScore",
        "sum_timeouts": "SpeedErrorTotal",
        "sum_errors": "AccErrorTotal",
        "deadline_ms": "deadline_ms",
    }
    sessions = [row for row in read_csv(folder / "sessions.csv") if row["subject"] in ours.index]
    assert (len(sessions), ours["complete"].tolist()) == (3, [1, 1, 1])
    for theirs in sessions:
        assert ours.loc[theirs["subject"], list(names)].tolist() == [
            int(theirs[f"eprime_{name}"]) for name in names.values()
        ]
    recalls = rows[(rows["kind"] == "recall") & (rows["stage"] != "letters")]
    assert [(row.presented, row.recalled.rstrip("_")) for row in recalls.itertuples()] == [
        (row["presented"], row["recalled"].replace("-", "_").rstrip("_"))
        for subject in ours.index
        for row in read_csv(folder / "sets.csv")
        if row["subject"] == subject
    ]


def test_joined_eprime_logs_do_not_become_one_person(real_data):
    logs = sorted((real_data / "ospan-baker" / "raw").rglob("*.txt"))[:2]
    Path("joined.txt").write_bytes(b"".join(path.read_bytes() for path in logs))
    results = analysis.load("joined.txt")
    assert (bool(results.tasks), "Another log begins at line" in errors(results)) == (False, True)


KEYED = "participant,operation,operand1,operand2,shown,key,rt_ms,practice\n" + "".join(
    f"{who},addition,2,2,4,{key},800,{practice}\n"
    for who, keys in (("101.0", "la"), ("102.0", "al"))
    for key, practice in zip(keys, ("1.0", "0.0"), strict=True)
)
KEYED_MAP = """task = "arithmetic"
drop.practice = 1
rename.key = "response"
recode.response = { a = "F", l = "T" }
[[groups]]
participants = "odd"
recode.response = { a = "T", l = "F" }
"""


def keyed(old="", new="", text=KEYED, name="theirs.csv"):
    Path("map.toml").write_text(KEYED_MAP.replace(old, new, 1), encoding="utf-8")
    return mapped(text, "map.toml", name)


@pytest.mark.parametrize("who", ['"odd"', "[101]", '["0101"]'])
def test_a_map_takes_numbers_as_pandas_writes_them(who):
    summary = keyed('"odd"', who).summary("arithmetic")
    assert summary[["n_trials", "accuracy_pct"]].to_numpy().tolist() == [[1, 100], [1, 100]]


@pytest.mark.parametrize(
    ("old", "new", "said"), [("= 1", '= "yes"', "practice 'yes'"), ('"odd"', '["101_2"]', "participant '101_2'")]
)
def test_a_value_of_the_map_that_fits_nothing_is_named(old, new, said):
    (warning,) = keyed(old, new).problems.query("severity == 'warning'")["message"]
    assert warning.startswith(f"The map names {said}, which no file has.")


def test_a_renamed_column_goes_by_its_new_name():
    with pytest.raises(NumboothError, match="call it 'response'"):
        keyed("recode.response", "recode.key")


def test_a_table_that_is_scored_without_the_map_is_named():
    results = keyed(text="participant,operation,operand1,operand2,shown,response,rt_ms\nA,addition,2,2,4,T,800\n")
    assert "without the map" in results.problems["message"][0]


def test_a_word_in_the_files_name_can_be_recoded_to_a_number():
    results = keyed("drop", 'file_name = "{}_{session}"\nrecode.session = { post = 2 }\ndrop', name="all_post.csv")
    assert results.summary("arithmetic")["session"].tolist() == [2, 2]


def test_a_mistyped_cell_is_not_dropped_in_silence():
    results = mapped(OPENSESAME_CSV.replace("digit", "digit.", 1), OPENSESAME)
    (warning,) = results.problems.query("severity == 'warning'")["message"]
    assert warning.startswith("Rows with format 'digit.' were dropped")
