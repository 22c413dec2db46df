"""Windows' ways with files, through stand-ins. tests/windows holds a file for real."""

import re
from pathlib import Path

import pytest

from analysis.output.writing import write_files
from conditions.errors import NumboothError
from conditions.tables import disk_calls
from conditions.tables.writing import replace_file
from experiments.operator_screens import booth_probes
from tests.helpers import PACKAGES, ROOT


def hold_files(monkeypatch, times, winerror):
    """Each rename fails this many times first. Returns the attempts made."""
    attempts, replace = [], Path.replace

    def held(path, onto):
        attempts.append(path)
        if attempts.count(path) > times:
            return replace(path, onto)
        error = PermissionError(13, "held")
        error.winerror = winerror
        raise error

    monkeypatch.setattr(Path, "replace", held)
    return attempts


@pytest.mark.parametrize("winerror", [5, 32])
@pytest.mark.parametrize("write", [replace_file, lambda path, data: write_files(path.parent, {path.name: data})])
def test_a_file_held_for_a_moment_is_replaced(monkeypatch, tmp_path, winerror, write):
    (tmp_path / "a").write_bytes(b"old")
    hold_files(monkeypatch, 3, winerror)
    write(tmp_path / "a", b"new")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"a": b"new"}


@pytest.mark.parametrize("winerror", [32, None])
def test_a_file_held_for_good_is_named_and_stays(monkeypatch, tmp_path, winerror):
    (tmp_path / "a").write_bytes(b"old")
    monkeypatch.setattr(disk_calls, "HELD_FOR_S", 0.2)
    attempts = hold_files(monkeypatch, 10**9, winerror)
    with pytest.raises(NumboothError, match="open in another program"):
        write_files(tmp_path, {"a": b"new"})
    assert (tmp_path / "a").read_bytes() == b"old"
    assert (len(attempts) > 1) == bool(winerror)


def test_a_folder_that_takes_files_but_no_folders_fails_the_check_at_once(monkeypatch, tmp_path):
    attempts = []

    def denied(path):
        attempts.append(path)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(Path, "mkdir", lambda path, **_: path.exists() or denied(path))
    finding = booth_probes.probe_data_folder(tmp_path)
    assert (finding.verdict, len(attempts)) == ("fail", 1)
    assert "No folder can be made" in finding.remedy


def test_the_product_lets_tempfile_make_nothing():
    sources = "".join(path.read_text(encoding="utf-8") for name in PACKAGES for path in (ROOT / name).rglob("*.py"))
    assert set(re.findall(r"tempfile(?:\.| import )(\w+)", sources)) == {"gettempdir"}
