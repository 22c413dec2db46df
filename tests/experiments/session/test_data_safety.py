"""IDs, bad settings, and disks that fail."""

import errno
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import analysis
from experiments.booth.saving import recorder
from experiments.booth.simulated.display import virtual_station
from experiments.session.admission import id_notes, question_about_new_id
from tests.helpers import SteppingDisplay, play, read_csv, saved_count, trials

SHORT = {"problems_per_operation": 6, "practice_problems": 0}


@pytest.fixture(autouse=True)
def no_window(monkeypatch):
    monkeypatch.setattr("experiments.session.run_command.open_station", lambda *_: pytest.fail("the window opened"))


@pytest.mark.parametrize("participant", ["../x", "=1+1", "", "-a", "a b", "a.b", "x" * 41])
def test_a_bad_id_is_refused_naming_what_is_allowed(cli, participant):
    status, said = cli("run", "arithmetic", f"--participant={participant}")
    assert (status, "letters, digits" in said) == (2, True)
    assert not list(Path().iterdir())


@pytest.mark.parametrize("participant", ["007", "Zoë-1", "参加者_2", "किरण", "NA", "1e5"])
def test_an_id_stays_text(participant):
    play("arithmetic", participant=participant, overrides=SHORT)
    assert analysis.load("data").summary("arithmetic")["participant"].tolist() == [participant]


def test_repeats_get_the_next_run_number_and_are_pointed_out():
    runs = [play("arithmetic", participant=one, overrides=SHORT).files for one in ("001", "001_2", "001", "ab", "AB")]
    assert [(files.participant, files.run) for files in runs] == [
        ("001", 1),
        ("001_2", 1),
        ("001", 2),
        ("ab", 1),
        ("AB", 2),
    ]
    assert len({read_csv(files.trials)[0]["run_id"] for files in runs}) == 5
    assert sorted(path.name.rpartition("_")[2] for path in runs[1].folder.iterdir()) == [
        "events.csv",
        "meta.json",
        "trials.csv",
    ]

    def notes(participant):
        return " ".join(id_notes(Path("data"), participant, 1, "arithmetic"))

    assert "this will be run 3" in notes("001")
    assert "looks like 001_2" in notes("001")
    assert "looks like 001" in question_about_new_id(Path("data"), "1")
    assert "letter case from ab, and is taken for that person" in notes("Ab").lower()
    assert notes("002") == ""


def test_two_processes_in_one_folder_make_separate_whole_runs():
    command = [sys.executable, "-m", "experiments", "simulate", "arithmetic", "--participants", "2", "--sessions", "8"]
    command += ["--protocol", "demo", "--set", "show_results=false"]
    processes = [subprocess.Popen(command) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    results = analysis.load("data")
    assert results.summary("arithmetic")["complete"].tolist() == [1] * 32
    assert (
        results.problems["message"].str.contains("run 2 of session .* is in no figure across people").tolist()
        == [True] * 16
    )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ("arithmetic --set fixaton_ms=400", "'fixaton_ms'.*Did you mean 'fixation_ms'"),
        ("arithmetic --set look.backgruond=x", "Did you mean 'background'"),
        ("arithmetic --set fixation_ms=-5", "'fixation_ms' cannot be -5.*greater than or equal to 1"),
        ("arithmetic --set fixation_ms", "KEY=VALUE"),
        ("arithmetic --set problems_per_operation=32", "multiple of 6.*nearest to 32 is 30"),
        (
            "arithmetic --set problems_per_operation=60",
            "problems_per_operation = 60 needs 30 small.*It works with problems_per_operation = 36",
        ),
        ("arithmetic --set distances=[1,2,9]", "can be shown 9 too low"),
        ("arithmetic --set true_key=f", "must differ"),
        ("arithmetic --set true_key=escape", "not a key's name"),
        ("arithmetic --protocol batery", "Did you mean 'battery'"),
        ("arithmetic --conditions nowhere.csv", "nowhere.csv cannot be read"),
        ("arithmetic --language xx", "no text for the language 'xx'"),
        ("arithmetic --set look.font=nowhere.ttf", "look.font"),
        ("arithmetic --booth nowhere.toml", "nowhere.toml cannot be read"),
        ("arithmatic", "Did you mean 'arithmetic'"),
        ("ospan --set set_sizes=[3,13]", "set_sizes can go up to 12"),
        ("subitizing --conditions x.csv", "takes no conditions file"),
        ("subitizing --set start_level=12", "at most 11"),
        ("relational --set depth=4", "less than or equal to 3"),
        ('relational --set categories_off=["equl"]', "Did you mean 'equal'"),
        ('relational --set categories_off=["one_answer","agreement","3:both"]', "no question for layer 3"),
    ],
)
def test_a_bad_setting_is_refused_before_the_window(cli, arguments, said):
    status, message = cli("run", *arguments.split(), "--participant", "P1")
    assert status == 2
    assert re.search(said, message), message
    assert len(message.splitlines()) == 1


def test_a_folder_that_cannot_take_a_run_is_refused(cli, monkeypatch):
    Path("file").touch()
    status, said = cli("run", "ospan", "--participant", "P1", "--out", "file/data")
    assert (status, "cannot be written" in said) == (2, True)
    usage = shutil.disk_usage(".")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=10**6))
    status, said = cli("run", "ospan", "--participant", "P1")
    assert (status, "1 MB free" in said) == (2, True)


@pytest.mark.parametrize("fault", ["full", "deleted"])
def test_a_disk_that_fails_mid_run_stops_it_and_the_rows_go_elsewhere(tmp_path, monkeypatch, fault):
    if fault == "deleted" and sys.platform == "win32":
        pytest.skip("Windows does not let an open file be deleted")
    home, sync, struck = tmp_path / "home", recorder.os.fsync, []
    home.mkdir()
    monkeypatch.setattr(Path, "home", lambda: home)

    def full_for_one_write(descriptor):
        if saved_count() == 4 and not struck:
            struck.append(True)
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    def delete(display, picture):
        if saved_count() == 3 and station.model.next_press_s() < 1e9:
            shutil.rmtree("data")

    if fault == "full":
        monkeypatch.setattr(recorder.os, "fsync", full_for_one_write)
    station = virtual_station(SteppingDisplay(on_flip=delete if fault == "deleted" else None))
    station.durable = True
    outcome = play("arithmetic", station=station, overrides=SHORT)
    (rescue,) = home.iterdir()
    assert not outcome.complete
    assert str(rescue) in outcome.describe()
    assert len(trials(rescue)) == 4
    assert analysis.load([tmp_path]).summary("arithmetic")["n_trials"].tolist() == [4]
    assert fault == "deleted" or ("No space left" in outcome.describe() and len(trials()) == 3)
