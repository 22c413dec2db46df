"""What happens to study folders."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest

from conditions.errors import NumboothError
from conditions.study.study_file import load_study
from experiments.booth.simulated.display import virtual_station
from experiments.session.request import Request, prepare
from experiments.task import load_task
from experiments.visits.schedule import next_appointment
from tests.helpers import edit, meta, only, play, saved_count, stop_after, tries

FONT = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSerif.ttf")


@pytest.fixture
def lab(cli, tmp_path):
    assert cli("init", "lab")[0] == 0
    edit("lab/conditions/arithmetic/settings.toml", "fixation_ms = 500", "fixation_ms = 650")
    edit("lab/study.toml", "repeat = 10", "repeat = 1")
    return tmp_path / "lab"


@pytest.mark.parametrize("font_folder", ["conditions", "."][: tries(1, 2)])
def test_from_a_subfolder_or_from_elsewhere_the_studys_settings_and_font_are_used(cli, lab, monkeypatch, font_folder):
    shutil.copy(FONT, lab / font_folder / "own.ttf")
    edit(lab / "conditions" / "look.toml", 'font = "Noto Sans"', 'font = "own.ttf"')
    simulate = ("simulate", "arithmetic", "--participants", 1)
    assert cli(*simulate, "--study", "lab/study.toml") == (0, "")
    assert cli("study", "lab/study.toml", "--simulate", 1) == (0, "")
    monkeypatch.chdir(lab / "maps")
    assert cli(*simulate) == (0, "")
    for folder, which in (("data", "run-1"), ("data", "run-2"), ("simulated-data", "ses-1_task-arithmetic_run-1")):
        settings = meta(lab / folder, which)["settings"]
        assert (settings["fixation_ms"], Path(settings["look"]["font"])) == (650, lab / font_folder / "own.ttf")


def test_saving_into_a_study_without_its_settings_is_pointed_out(cli, lab):
    status, said = cli("simulate", "arithmetic", "--participants", 1, "--out", "lab/data")
    assert (status, f"add --study {lab / 'study.toml'}" in said) == (0, True)


def test_someone_with_runs_in_a_subfolder_does_not_begin_afresh(cli, lab, monkeypatch):
    play("subitizing", out=lab / "booth2" / "data")
    monkeypatch.chdir(lab / "booth2")
    status, said = cli("run", "subitizing", "--participant", "P1")
    assert (status, f"Move {Path('data', 'sub-P1')} into it" in said) == (2, True)
    assert cli("simulate", "subitizing", "--participants", 1)[0] == 0
    assert (saved_count("data"), saved_count(lab / "data")) == (60, 60)


@pytest.mark.skipif(sys.platform != "linux", reason="runs the shell launcher")
@pytest.mark.parametrize("name", ["analysis.py", "analysis/__init__.py"][: tries(1, 2)])
def test_the_launcher_starts_beside_a_researchers_own_modules(lab, name):
    (lab / name).parent.mkdir(exist_ok=True)
    for own in (name, "experiments.py", "random.py"):
        (lab / own).write_text("raise SystemExit('theirs')", encoding="utf-8")
    no_display = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "QT_" not in name}
    started = subprocess.run(
        [lab / "Start Numbooth.sh"], capture_output=True, encoding="utf-8", env=no_display, check=False
    )
    # It gets as far as wanting a window, by when everything is imported.
    assert started.stderr.startswith("There is no display"), started.stderr


def test_a_folder_that_has_moved_resumes_with_its_conditions_file_and_font(lab):
    shutil.copy(FONT, lab / "conditions" / "own.ttf")
    edit(lab / "conditions" / "look.toml", 'font = "Noto Sans"', 'font = "own.ttf"')
    station = stop_after(virtual_station(), 8, lab)
    play(
        "arithmetic",
        out=lab / "data",
        study_folder=lab,
        conditions=lab / "conditions/arithmetic/example.csv",
        station=station,
    )
    moved = lab.rename("moved")
    assert play("arithmetic", out=moved / "data", study_folder=moved, resume=True).trials == 18


@pytest.mark.parametrize(
    ("date", "said"), [(None, "cannot be read"), ("25.12.2026", "should be of the form"), ("2026-03-01", None)]
)
def test_a_missing_or_hand_typed_meta_gives_the_way_on(cli, lab, date, said):
    assert cli("study", "lab/study.toml", "--simulate", 1)[0] == 0
    out, study = lab / "simulated-data", load_study(lab / "study.toml")
    path = only(out, "*ses-2_task-relational*meta.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"started_at": date}), encoding="utf-8")
    if date is None:
        path.unlink()
    for path in out.rglob("*ses-3*"):
        path.unlink()
    edit(out / "roster.tsv", "\t3\n", "\t2\n")
    steps = (
        lambda: next_appointment(study, out, "sim001", simulated=True),
        lambda: prepare(load_task("relational"), Request("sim001", out, simulated=True)),
    )
    if said:
        for step in steps:
            with pytest.raises(NumboothError, match=f"{said}.*move the files sub-sim001_ses-2_task-relational_run-1_"):
                step()
        for path in out.rglob("*ses-2_task-relational*"):
            path.unlink()
    assert (steps[0]().session, steps[1]().plan.level >= 1) == (3, True)


@pytest.mark.parametrize(("sessions", "years"), [((1, 2, 3), "312"), ((3, 1, 2), "123")])
@pytest.mark.parametrize("task", ["subitizing", "relational"])
def test_format_1_history_finds_its_true_order_from_what_was_shown(task, sessions, years):
    def progress():
        plan = prepare(load_task(task), Request("P1", Path("data"), session=4, simulated=True, seed=1)).plan
        return vars(plan)

    runs = [play(task, session=session, seed=session).files for session in sessions]
    true = progress()
    for files, year in zip(runs, years, strict=True):
        record = json.loads(files.meta.read_bytes())
        del record["earlier_runs"]
        record |= {"format_version": 1, "started_at": f"200{year}{record['started_at'][4:]}"}
        files.meta.write_text(json.dumps(record), encoding="utf-8")
    assert progress() == true


@pytest.mark.parametrize(("call", "failing"), [("replace", 16), ("write_bytes", 5), ("replace", 5)][: tries(2, 3)])
def test_a_disk_that_fills_during_analyze_leaves_the_old_results(cli, monkeypatch, call, failing):
    play("ospan")
    assert cli("analyze", "data", "--out", "out")[0] == 0

    def results():
        return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}

    before, original, calls = results(), getattr(Path, call), []
    play("arithmetic")

    def fill_up(*arguments):
        calls.append(arguments)
        if len(calls) == failing:
            raise OSError(errno.ENOSPC, "")
        return original(*arguments)

    monkeypatch.setattr(Path, call, fill_up)
    status, said = cli("analyze", "data", "--out", "out", "--no-report")
    assert (status, os.strerror(errno.ENOSPC) in said, "another program" in said) == (2, True, False)
    assert results() == before


def test_a_finished_run_that_cannot_be_read_back_is_still_finished_and_named(monkeypatch):
    def unreadable(path):
        raise NumboothError(f"{path} cannot be read: Input/output error.")

    monkeypatch.setattr("analysis.reading.batches.read_unzipped", unreadable)
    for show_results in (True, False):
        outcome = play("subitizing", overrides={"trials": 2, "show_results": show_results})
        assert outcome.describe().startswith(f"Complete, with 2 trials saved to {outcome.files.trials}.")
        assert "Input/output error" in outcome.describe()


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("study.toml", 'data = "data"', r'data = "D:\temp\numbooth"', r"Write: data = 'D:\temp\numbooth'"),
        ("study.toml", 'data = "data"', r'data = "C:\Users\lab"', r"Write: data = 'C:\Users\lab'"),
        ("study.toml", 'data = "data"', r'data = "\\nas\\lab"', "put a path in single quotes"),
        ("study.toml", '"en"', "“en”", 'straight, not curly. Write: language = "en"'),
        ("study.toml", '"en"', "en", "text needs quotes. Write: language = 'en'"),
        (
            "study.toml",
            "adaptive = false",
            "adaptive = False",
            "Write: settings = { show_results = true, adaptive = false }",
        ),
        ("study.toml", '"facts", "ospan"', '"consent", "ospan"', "no step 'consent'. Choose from: facts, enumeration"),
        ("study.toml", "rest_s = 20", "rest_s = 20\nrest_s = 5", "in line 10: rest_s = 5"),
        ("study.toml", "rest_s = 20", "rest_s = " + "[" * 5000 + "]" * 5000, "nested more than 20 deep"),
        ("study.toml", "rest_s = 20", "a." * 1500 + "a = 1", "nested more than 20 deep"),
        ("study.toml", None, "", "is empty"),
        ("booth.toml", "# screen_height_cm = 29.9", "screen_height_cm = 29,9", "Write: screen_height_cm = 29.9"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_toml_from_notepad_gets_the_cause_and_the_line_as_it_should_be(cli, lab, file, old, new, said):
    edit(lab / file, old or (lab / file).read_text(encoding="utf-8"), new)
    status, message = cli("study", "lab/study.toml", "--participant", "P1")
    assert (status, said in message, file in message, len(message.splitlines())) == (2, True, True, 1), message


def test_a_tilde_is_the_home_folder(lab):
    edit(lab / "study.toml", 'data = "data"', 'data = "~/data"')
    assert load_study(lab / "study.toml").data == Path.home() / "data"


def test_a_study_that_keeps_its_data_elsewhere_has_every_command_use_that_folder(cli, monkeypatch):
    cli("init", ".", "--template", "erp")
    edit("study.toml", 'data = "data"', 'data = "share"')
    status, said = cli("simulate", "dots", "--participants", 1, "--protocol", "demo")
    assert (status, said, saved_count("share"), Path("data").exists()) == (0, "", 6, False)
    assert cli("participant", "withdraw", "study.toml", "sim001")[0] == 0
    assert "has withdrawn" in cli("run", "dots", "--participant", "sim001")[1]
    watched = []
    monkeypatch.setattr(
        "experiments.operator_screens.live_view.show_live_view", lambda *given: watched.append(given[1])
    )
    assert (cli("watch"), watched) == ((0, ""), [Path("share")])
    said = cli("study", "study.toml", "--simulate", 1, "--participant", "P1", "--trigger", "serial:COM3")[1]
    assert "It does not use --participant and --trigger." in said
