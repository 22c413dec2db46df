import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

REAL_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def pytest_sessionstart(session):
    """PsychoPy's first import makes its folders, and fails if another worker's is making them too."""
    if not hasattr(session.config, "workerinput") and sys.platform == "linux":
        subprocess.run([sys.executable, "-c", "import psychopy.monitors"], capture_output=True, check=False)


def pytest_collection_modifyitems(items):
    for item in items:
        if "rig" in item.fixturenames:
            item.add_marker(pytest.mark.window)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rig(request, tmp_path):
    if sys.platform != "linux" or not shutil.which("Xvfb"):
        pytest.skip("window tests need Linux with Xvfb")
    from tests.rig import Rig, xvfb

    with xvfb(getattr(request, "param", "1024x768")) as name:
        outside = Rig(name, tmp_path)
        yield outside
        outside.close()


@pytest.fixture
def make_box():
    if sys.platform != "linux":
        pytest.skip("the trigger box is a Linux pty")
    from tests.rig import TriggerBox

    boxes = []
    yield lambda *arguments: boxes.append(TriggerBox(*arguments)) or boxes[-1]
    for one in boxes:
        one.unplug()


@pytest.fixture
def box(make_box):
    return make_box()


@pytest.fixture
def card():
    if sys.platform != "linux" or not (shutil.which("pulseaudio") and shutil.which("parec")):
        pytest.skip("listening needs Linux with PulseAudio and its ALSA plug-in")
    from tests.sound_card import sound_card

    # Not in the test's own folder, whose path is too long for a socket.
    with tempfile.TemporaryDirectory() as folder, sound_card(folder) as made:
        yield made


@pytest.fixture
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("other labs' data are not distributed with Numbooth, and none are beside this checkout")
    return REAL_DATA


@pytest.fixture
def cli(capsys):
    """Run a numbooth command in this process. Returns its exit status and its standard error."""
    from experiments.cli import main

    def call(*arguments):
        with pytest.raises(SystemExit) as leaving:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        call.stdout = printed.out
        return leaving.value.code or 0, printed.err

    return call


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """Six model participants in every task. Copy it before changing anything."""
    from tests.helpers import TASKS, simulate

    folder = tmp_path_factory.mktemp("cohort")
    for task in TASKS:
        simulate(task, folder, count=6)
    return folder
