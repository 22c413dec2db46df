"""A Windows booth with no internet, from a folder that was packed on Linux."""

import os
import shutil
import time
from pathlib import Path

import pytest

from tests.helpers import copy_project, edit, meta, trials
from tests.manual import assert_printed, shown_result
from tests.packing import offer_python, pack, wait_for_start_screen
from tests.windows.conftest import INSIDE, stop_wine
from tests.windows.test_files import STUDY

NO_NETWORK = ("unshare", "--net", INSIDE)


@pytest.mark.parametrize("rig", ["1280x720"], indirect=True)
def test_a_double_click_installs_and_a_study_from_another_computer_runs(rig, tmp_path, cli):
    project, stick, lab = copy_project(tmp_path / "project"), tmp_path / "USB stick", tmp_path / "lab"
    pins = (project / "requirements.txt").read_text(encoding="utf-8").splitlines()
    for pin in pins:
        if pin.startswith(("pyqt6==", "pyqt6-qt6==")):  # Later Qts need a library that Wine lacks.
            edit(project / "requirements.txt", pin, f"{pin.partition('==')[0]}==6.8.*")
    # The rig's Python has both Lib and lib, which no Windows folder can.
    parts = {path.name: path for path in Path(os.environ["WINE_RIG"], "python").iterdir() if path.name != "lib"}
    python = offer_python(tmp_path, "windows", parts)
    said = pack(project, stick, "windows", **python)
    assert_printed(shown_result("offline").replace("E:/numbooth", str(stick)), said)

    rig.start("wine", "start", "/wait", "/b", "/unix", stick / "Install Numbooth.bat", program=NO_NETWORK)
    wait_for_start_screen(rig, patience_s=900)
    stop_wine()
    shutil.rmtree(stick)

    assert cli("init", lab)[0] == 0
    (lab / "study.toml").write_text(STUDY, encoding="utf-8")
    (lab / "booth.toml").write_text("photodiode = true\n", encoding="utf-8")
    (home,) = Path(os.environ["WINEPREFIX"]).glob("drive_c/users/*/Numbooth")
    launcher = shutil.copy(home / "Start Numbooth.bat", lab)
    rig.start("wine", "start", "/wait", "/b", "/unix", launcher, program=NO_NETWORK)
    rig.until(lambda: rig.window_titled("Numbooth"), poll_s=0.1)
    rig.focus(rig.window_titled("Numbooth"))
    time.sleep(2)
    rig.press("0", "0", "7", hold_s=0.05)
    time.sleep(0.5)
    rig.snap("windows-packed-start")
    rig.click_pixel(*rig.default_button(rig.window_titled("Numbooth")))
    rig.answer("t")
    rig.answer("f")
    rig.until(lambda: meta(lab)["status"] == "complete", poll_s=0.1)
    assert [(row["participant"], row["response"]) for row in trials(lab)] == [("007", "T"), ("007", "F")]
    assert meta(lab)["segments"][0]["versions"]["system"].startswith("Windows")
    stop_wine()
    shutil.rmtree(home)  # It is 2 GB.
