"""How a study stands, and booths that share no folder."""

import json
import re
import shutil
from collections import Counter
from pathlib import Path

import analysis
from conditions.config.booth_file import BoothFile
from experiments.booth.simulated.display import virtual_station
from experiments.visits.roster import enrol, save_details
from tests.experiments.form_scripts.lab import FORMS_ONLY, make_lab, visit
from tests.helpers import read_csv, saved_count, stop_after


def test_the_status_counts_people_and_names_those_to_see_to(monkeypatch, cli, capsys):
    make_lab()
    assert cli("status", "study.toml")[0] == 0
    assert ("0 allocated" in cli.stdout, Path("data").exists()) == (True, False)
    for participant in ("done", "done", "due", "gone"):
        visit(monkeypatch, participant)
    visit(monkeypatch, "broke", station=stop_after(virtual_station(), saved_count() + 3))
    cli("participant", "withdraw", "study.toml", "gone", "--reason", "ill")
    Path("data/checks").mkdir()
    record = {"verdict": "warn", "checked_at": "2026-03-01T09:00:00+01:00"}
    Path("data/checks/check_20260301.json").write_text(json.dumps(record), encoding="utf-8")
    assert cli("status", "study.toml") == (0, "")
    lines = [re.sub(r"\s+", " ", line).strip() for line in cli.stdout.splitlines()]
    arms = {row["participant_id"][4:]: row["arm"] for row in read_csv("data/roster.tsv", "\t")}

    def counts(*people):
        found = Counter(arms[one] for one in people)
        return f"{found['training']} {found['control']}"

    assert {
        "Small: 4 allocated, 1 finished.",
        "Last booth check: warn, on 2026-03-01.",
        "Allocated 2 2",
        f"Did pre {counts('done', 'due', 'gone')}",
        f"Did post {counts('done')}",
        f"Withdrew {counts('gone')}",
    } <= set(lines)
    for start in ("broke unfinished visit 1 of 2 (pre), 3 steps left", "due due visit 2 of 2", "gone withdrawn ill"):
        assert any(line.startswith(start) for line in lines), start
    assert any(line.startswith("broke pre") and "Incomplete" in line for line in lines)
    assert sum("training" in line or "control" in line for line in lines) == 1

    save_details(Path("data"), "due", {"notes": "needs the high chair"})
    visit(monkeypatch, "due")
    assert "Earlier notes: needs the high chair" in capsys.readouterr().err


def test_each_booth_has_a_stream_of_its_own_that_is_balanced_in_itself():
    study, firsts = make_lab(), Counter()
    for booth in range(40):
        entries = [enrol(study, Path(f"booth{booth}"), f"P{number}", booth_name=f"room {booth}") for number in range(4)]
        assert Counter(entry.arm for entry in entries) == {"training": 2, "control": 2}
        firsts[entries[0].arm] += 1
    assert min(firsts["training"], firsts["control"]) >= 10  # With one stream, all 40 would begin alike.


def test_a_roster_keeps_the_sequence_that_it_began_with():
    study = make_lab()

    def places(folder, names):
        entries = [enrol(study, Path(folder), f"P{at}", booth_name=name) for at, name in enumerate(names)]
        return [(entry.arm, entry.order, entry.key_mapping) for entry in entries]

    released = places("default", ["booth1"] * 12)
    assert places("under way", ["unnamed", *["north"] * 11]) == released
    assert "allocation_stream" not in read_csv("under way/roster.tsv", "\t")[0]
    assert places("shared", ["north", "south"] * 6) == places("north", ["north"] * 12) != released


def test_booths_are_analysed_together(monkeypatch):
    for name in ("north", "south"):
        make_lab(name, FORMS_ONLY)
        for number in range(2):
            visit(monkeypatch, f"{name}{number}", folder=name, booth=BoothFile(name=name))
        shutil.copytree(name, f"both/{name}")
    assert len(analysis.analyze("both", "out").people()) == 4
    assert "Each of 2 booths had a sequence of its own" in Path("out/report.html").read_text(encoding="utf-8")
