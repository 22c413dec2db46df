"""Study folders, the roster, visits and languages."""

import itertools
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

import analysis
from conditions.errors import NumboothError
from conditions.study.allocation import allocate, latin_square
from conditions.study.study_file import load_study
from experiments.booth.simulated.display import virtual_station
from experiments.scaffolding.new_study import launcher_for
from experiments.visits.roster import details_of, enrol, save_details
from experiments.visits.schedule import next_appointment
from tests.helpers import edit, meta, play, read_csv, stop_after, trials, tries

TEMPLATE_TASKS = ("arithmetic", "ospan", "subitizing", "relational")


@pytest.fixture
def study(cli):
    assert cli("init", ".")[0] == 0
    return load_study(Path("study.toml"))


def test_a_study_folders_settings_are_used_and_never_overwritten(study, cli):
    edit("conditions/arithmetic/settings.toml", "fixation_ms = 500", "fixation_ms = 650")
    assert cli("init", ".")[0] == 2
    assert cli("simulate", "arithmetic", "--participants", 1)[0] == 0
    assert meta()["settings"]["fixation_ms"] == 650


def test_the_windows_launcher_quotes_its_paths():
    name, script = launcher_for("win32", r"C:\100% Lab\python.exe", r"D:\a & b\__main__.py")
    assert (name, script.split("\r\n")[2:4]) == (
        "Start Numbooth.bat",
        ['pushd "%~dp0"', r'"C:\100%% Lab\python.exe" "D:\a & b\__main__.py" || pause'],
    )


@pytest.mark.parametrize("size", range(1, 8))
def test_the_latin_square_balances_places_and_neighbours(size):
    square = latin_square(size)
    assert all(sorted(row) == list(range(size)) for row in square)
    places = Counter(cell for row in square for cell in enumerate(row))
    neighbours = Counter(pair for row in square for pair in itertools.pairwise(row))
    assert (len(places), len(neighbours)) == (size**2, size * (size - 1))
    assert len(set(places.values())) == 1 >= len(set(neighbours.values()))


def test_the_roster_is_seeded_saved_and_balanced_in_blocks(study):
    entries = [enrol(study, study.data, f"{number:03d}") for number in range(24)]
    assert all(
        Counter(one.arm for one in entries[at : at + 4]) == {"training": 2, "control": 2} for at in range(0, 24, 4)
    )
    assert len({(one.arm, one.order, one.key_mapping) for one in entries}) == 2 * 6 * 2
    assert (
        enrol(study, study.data, "007")
        == entries[7]
        == [enrol(study, Path("elsewhere"), f"{number:03d}") for number in range(8)][7]
    )
    assert read_csv("data/roster.tsv", "\t")[7]["participant_id"] == "sub-007"
    reseeded = [type(study)(study.file.model_copy(update={"seed": seed}), study.folder) for seed in range(40)]
    assert len({allocate(one, []) for one in reseeded}) > 10


def test_the_training_study_from_one_file(study, cli):
    edit("study.toml", "per_arm_in_block = 2", "per_arm_in_block = 1")
    days = tries(2, 10)
    edit("study.toml", "repeat = 10", f"repeat = {days}")
    edit("study.toml", "seed = ", "seed = 1 # ")
    assert cli("study", "study.toml", "--simulate", 2)[0] == 0
    assert not study.data.exists()
    results = analysis.analyze("simulated-data", "out", report=False)
    assert all("contrasts" in message for message in results.problems["message"])  # Two people support none.
    training = results.summary("relational")
    assert training["timepoint"].tolist() == [f"day{day}" for day in range(1, days + 1)] * 2
    levels = training.groupby("arm")["level"].max()
    assert levels["control"] == 1 < levels["training"]
    for name in ("wide", "groups", "relational_categories", *(f"{task}_summary" for task in TEMPLATE_TASKS)):
        assert all(row["arm"] and row["timepoint"] for row in read_csv(f"out/{name}.csv"))
    assert {(row["first_timepoint"], row["second_timepoint"]) for row in read_csv("out/change.csv")} == {
        ("pre", "post"),
        ("day1", f"day{days}"),
    }
    for entry in read_csv("simulated-data/roster.tsv", "\t"):
        folder = Path("simulated-data", entry["participant_id"])
        true_keys = {
            row["response_key"]
            for path in folder.glob("*arithmetic*trials.csv")
            for row in read_csv(path)
            if row["response"] == "T"
        }
        assert true_keys == {"f" if entry["key_mapping"] == "standard" else "j"}
        began = {task: trials(folder, f"ses-1_task-{task}")[0]["started_at"] for task in TEMPLATE_TASKS[:3]}
        assert sorted(began, key=began.get) == [TEMPLATE_TASKS[at] for at in latin_square(3)[int(entry["order"]) - 1]]


def test_what_comes_next_and_missing_visits(study, cli):
    edit("study.toml", "repeat = 10", "repeat = 2")
    assert cli("study", "study.toml", "--simulate", 1)[0] == 0
    study, out = load_study(Path("study.toml")), Path("simulated-data")

    def due():
        return next_appointment(study, out, "sim001", simulated=True)

    with pytest.raises(NumboothError, match="has done all 4 visits"):
        due()
    edit(out / "roster.tsv", "\t4\n", "\t3\n")
    for path in out.rglob("*ses-4_task-ospan*"):
        path.unlink()
    assert (due().session, due().visit.timepoint, due().steps, due().warnings) == (4, "post", ["ospan"], [])
    shutil.move(out / "sub-sim001", "archive")
    assert (due().session, len(due().steps)) == (4, 3)
    assert "visit 1 (pre), 2 (day1), 3 (day2) are missing" in due().warnings[0]
    shutil.move("archive", out / "sub-sim001")
    (out / "roster.tsv").unlink()
    with pytest.raises(NumboothError, match="Restore the roster"):
        due()


@pytest.mark.parametrize(
    ("file", "old", "new", "said"),
    [
        ("study.toml", '"enumeration"] },\n]', '"enumeratoin"] },\n]', "Did you mean 'enumeration'"),
        ("study.toml", "adaptive = false", "adaptve = false", "Step fixed_subitizing: .*Did you mean 'adaptive'"),
        ("study.toml", "rest_s = 20", "rest_s = ", "not valid TOML"),
        ("booth.toml", "# distance_cm", "distance_cm", "go together"),
        ("booth.toml", "# baud = 115200", "baud = 1200", "cannot be 1200"),
        ("conditions/language/en.toml", 'recall_title = "', 'recall_titel = "', "Did you mean 'recall_title'"),
        ("conditions/language/en.toml", "Both 4 or less?", "Both 四?", r"lacks the character '四' \(U\+56DB\)"),
        ("conditions/language/en.toml", "Differ by {n} or less", "Differ by little", r"must contain \{n\}"),
        ("conditions/language/en.toml", "go: {count}", "go: {anzahl}", r"uses \{anzahl\}"),
    ],
)
def test_a_mistake_anywhere_in_the_study_is_refused_before_anyone_is_enrolled(study, cli, file, old, new, said):
    edit(file, old, new)
    status, message = cli("study", "study.toml", "--participant", "P1")
    assert status == 2
    assert re.search(said, message), message
    assert not Path("data/roster.tsv").exists()


def test_details_keep_earlier_notes_and_a_labs_own_columns():
    Path("participants.tsv").write_text("participant_id\tsite\nsub-007\tKöln\n", encoding="cp1252")
    save_details(Path(), "007", {"age": "31", "notes": "late"})
    save_details(Path(), "007", {"age": "", "notes": "has a cold"})
    assert details_of(Path(), "007") == {"age": "31", "notes": "late | has a cold", "site": "Köln"}


def test_a_visit_opened_by_mistake_moves_nobody_on(study):
    enrol(study, study.data, "P1", visits_done=1)
    play("ospan", session=12, step="ospan", station=stop_after(virtual_station(), 0))
    assert next_appointment(study, study.data, "P1", simulated=True).session == 2
