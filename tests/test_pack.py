"""A booth with no internet, on Linux. tests/windows has the same for Windows."""

import contextlib
import os
import platform
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from installing.pack import pack as pack_command
from tests.helpers import ROOT, call, meta, read_csv, sets, trials
from tests.packing import offer_python, pack, wait_for_start_screen

NO_NETWORK = ("unshare", "--net")


def test_a_folder_that_holds_anything_is_refused(capsys):
    Path("stick").mkdir()
    Path("stick/thesis.docx").write_bytes(b"mine")
    assert pack_command(["stick"]) == 2
    assert "is not an empty folder" in capsys.readouterr().err
    assert [path.name for path in Path("stick").iterdir()] == ["thesis.docx"]


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the installer is for Python 3.11")
def test_a_damaged_stick_is_named(tmp_path):
    shutil.copy(ROOT / "installing" / "stick" / "install.py", tmp_path)
    (tmp_path / "numbooth-and-libraries.zip").write_bytes(b"PK\x03\x04 cut short")
    home = dict.fromkeys(("HOME", "USERPROFILE"), str(tmp_path))
    done = subprocess.run([sys.executable, "install.py"], env=os.environ | home, capture_output=True, check=False)
    assert (done.returncode, b"is damaged. Copy the folder" in done.stderr) == (1, True)


@pytest.mark.parametrize("rig", ["1280x720"], indirect=True)
def test_the_stick_installs_and_runs_with_no_network(rig, tmp_path):
    if (platform.machine(), sys.version_info[:2]) != ("x86_64", (3, 11)) or sys.base_prefix == "/usr":
        pytest.skip("packing for Linux is tested on x86-64, with a Python 3.11 that is not the system's")
    if subprocess.run([*NO_NETWORK, "true"], check=False).returncode:
        pytest.skip("cannot make a network namespace")
    stick, home = tmp_path / "USB stick", tmp_path / "Zoë's home"
    home.mkdir()
    python = Path(sys.base_prefix)
    said = pack(
        ROOT, stick, "linux", **offer_python(tmp_path, "linux", {name: python / name for name in ("bin", "lib")})
    )
    assert "Python is included" in said

    rig.start(stick / "Install Numbooth.sh", program=[*NO_NETWORK, "setsid"], HOME=str(home), PATH="/usr/bin:/bin")
    try:
        wait_for_start_screen(rig, patience_s=900)
        time.sleep(1)
        rig.snap("packed-start")
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(rig.process.pid, signal.SIGTERM)
    shutil.rmtree(stick)

    numbooth = [*NO_NETWORK, home / "Numbooth" / "numbooth"]
    quick = sets(operations=["addition"], problems_per_operation=2, distances=[1], practice_problems=0)
    rig.start("run", "arithmetic", "--participant", "P1", "--photodiode", *quick, program=numbooth)
    rig.answer("t")
    rig.answer("f")
    rig.turn_page()
    assert rig.finish() == 0, rig.console
    assert [(row["response"], row["response_device"]) for row in trials()] == [("T", "keyboard"), ("F", "keyboard")]
    assert meta()["segments"][0]["versions"]["numbooth_checksum"] in call(
        sys.executable, "-m", "experiments", "--version"
    )
    call(*numbooth, "analyze", "data", "--out", "results")
    assert read_csv("results/arithmetic_summary.csv")[0]["n_trials"] == "2"
    shutil.rmtree(home)  # It is 2 GB.
