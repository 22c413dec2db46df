"""A paper can say exactly what ran."""

import json
import re
import shutil
from pathlib import Path

import pytest

from conditions.config.code_identity import checksum_of, commit_of
from tests.helpers import ROOT, call, commit_all, copy_project, edit, meta, only, simulate


def test_the_checksum_follows_the_code_and_nothing_else(tmp_path):
    project = copy_project(tmp_path / "project")
    ours = checksum_of(ROOT)
    (project / "experiments" / "data").mkdir()
    for stray in ("experiments/data/sub-1_trials.csv", "conditions/Thumbs.db", "analysis/._dots.py", "notes.py"):
        (project / stray).write_bytes(b"stray")
    assert checksum_of(project) == ours

    seen = {ours}
    for name in ("analysis/dots.py", "conditions/dots/settings.toml", "experiments/dots.py"):
        with (project / name).open("ab") as file:
            file.write(b"# changed\n")
        seen.add(checksum_of(project))
    assert len(seen) == 4


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_the_commit_is_the_projects_own_and_says_if_files_were_changed(tmp_path):
    project = tmp_path / "project"
    (project / "inner").mkdir(parents=True)
    (project / "a.py").write_text("one", encoding="utf-8")
    assert commit_of(project) is None
    commit = commit_all(project)
    call("git", "tag", "v1", cwd=project)
    assert (commit_of(project), commit_of(project / "inner")) == (commit[:12], None)
    edit(project / "a.py", "one", "two")
    assert commit_of(project) == f"{commit[:12]}-dirty"


def test_runs_results_and_datasets_record_the_code(cli):
    simulate("numberline")
    checksum = checksum_of(ROOT)
    assert meta()["segments"][0]["versions"]["numbooth_checksum"] == checksum
    assert cli("analyze", "data", "--out", "out")[0] == cli("bids", "data", "--out", "dataset")[0] == 0
    assert json.loads(Path("out/analysis.json").read_text(encoding="utf-8"))["numbooth_checksum"] == checksum
    assert meta("dataset")["segments"][0]["versions"]["numbooth_checksum"] == checksum
    report = Path("out/report.html").read_text(encoding="utf-8")
    for words in ("simulated with", "scored and analysed with"):
        assert re.search(rf"{words} Numbooth [\d.]+ \([^)]*checksum {checksum}\)", report)
    assert "differed between runs" not in report
    assert (cli("--version")[0], checksum in cli.stdout) == (0, True)


def test_the_method_says_which_runs_had_other_code(cli):
    simulate("numberline", count=2, sessions=2)
    path = sorted(Path("data").rglob("*_meta.json"))[-1]
    content = json.loads(path.read_text(encoding="utf-8"))
    content["segments"][0]["versions"] |= {"numbooth_checksum": "0123456789ab", "numbooth_commit": "fedcba-dirty"}
    path.write_text(json.dumps(content), encoding="utf-8")
    assert cli("analyze", "data", "--out", "out")[0] == 0
    report = only("out", "report.html").read_text(encoding="utf-8")
    assert f"checksum {checksum_of(ROOT)}) for 3 runs (numberline, in sessions 1 and 2)" in report
    assert "(commit fedcba with local changes, checksum 0123456789ab) for 1 run (numberline, in session 2)" in report


def test_the_citation_has_the_projects_version():
    version = re.search(r'^version = "(.*)"', (ROOT / "pyproject.toml").read_text(encoding="utf-8"), re.MULTILINE)[1]
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert f"\n## {version}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
