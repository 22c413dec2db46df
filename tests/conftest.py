import compileall
import functools
import gc
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import typer.main
from filelock import FileLock

# Each worker has one core, and NumPy's spare threads would spin on the other's.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
sys.dont_write_bytecode = False  # Or pytest rewrites every test file on every run.
ROOT = Path(__file__).resolve().parents[1]
REAL_DATA = ROOT.parent / "shared" / "data"


def pytest_sessionstart(session):
    if hasattr(session.config, "workerinput"):
        return
    # Even where Python is told to keep no bytecode, since hundreds of processes would each compile it again.
    for package in ("analysis", "conditions", "experiments"):
        compileall.compile_dir(ROOT / package, quiet=1)
    # PsychoPy's first import makes its folders, and fails if another worker's is making them too.
    if sys.platform == "linux" and not (Path.home() / ".psychopy3" / "monitors").is_dir():
        subprocess.run([sys.executable, "-c", "import psychopy.monitors"], capture_output=True, check=False)


def pytest_collection_finish(session):
    # What the imports made stays to the end, so the collector need not go through it again and again.
    gc.freeze()
    gc.set_threshold(50_000)
    if not (os.environ.get("NUMBOOTH_THOROUGH") or any(item.get_closest_marker("window") for item in session.items)):
        keep_to_one_core(getattr(session.config, "workerinput", None))


def keep_to_one_core(worker):
    """With no core to spare, a worker's threads would only push the other workers off theirs."""
    if worker and sys.platform == "linux" and len(cores := sorted(os.sched_getaffinity(0))) == worker["workercount"]:
        os.sched_setaffinity(0, {cores[int(worker["workerid"].removeprefix("gw")) % len(cores)]})


def pytest_collection_modifyitems(items):
    for item in items:
        if "rig" in item.fixturenames:
            item.add_marker(pytest.mark.window)
            item.add_marker(pytest.mark.flaky(reruns=2, only_rerun=[f"^{DisplayRefused.__name__}"]))


class DisplayRefused(Exception):
    """A busy moment made a sound display's flips irregular, and Numbooth refused it, as it should."""


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Tell that one cause of failure from all others. No other is tried again."""
    try:
        return (yield)
    except Exception as error:
        rig = item.funcargs.get("rig")
        if rig and rig.sound_display_was_refused():
            raise DisplayRefused from error
        raise


def pytest_terminal_summary(terminalreporter):
    count = len(terminalreporter.stats.get("rerun", []))
    terminalreporter.write_line(f"Tries repeated because Numbooth refused an irregular display: {count}")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def skip_rendering(patch):
    """Every test builds its plots. Rendering them takes most of a report's time, and is for those that look."""
    if not os.environ.get("NUMBOOTH_THOROUGH"):
        patch.setattr("matplotlib.figure.Figure.savefig", lambda _, file, **options: file.write(b"unrendered"))


@pytest.fixture(autouse=True)
def plots_unrendered(request, monkeypatch):
    if not request.node.get_closest_marker("renders"):
        skip_rendering(monkeypatch)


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
def make_response_box(tmp_path):
    if sys.platform != "linux":
        pytest.skip("the response box is a Linux pty")
    boxes = []
    yield lambda kind, **options: boxes.append(kind(tmp_path / f"box{len(boxes)}", **options)) or boxes[-1]
    for one in boxes:
        one.unplug()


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


@pytest.fixture(scope="session")
def commands_built_once():
    """As in a real process. Typer would build them all anew for each call."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", functools.cache(typer.main.get_command))
        yield


@pytest.fixture
def cli(capsys, commands_built_once):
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
def shared(tmp_path_factory, worker_id):
    """Gives a folder that `make` has filled, once for all the workers. Copy it before changing anything."""
    root = tmp_path_factory.getbasetemp() if worker_id == "master" else tmp_path_factory.getbasetemp().parent

    def made(name, make):
        with FileLock(root / f"{name}.lock"):
            if not (root / f"{name}.done").exists():
                make(root / name)
                (root / f"{name}.done").touch()
        return root / name

    return made


@pytest.fixture(scope="session")
def cohort(shared):
    """Four model participants in every task."""
    from tests.helpers import TASKS, simulate

    return shared("cohort", lambda folder: [simulate(task, folder, count=4) for task in TASKS])


@pytest.fixture(scope="session")
def cohort_results(shared, cohort):
    import analysis

    def make(folder):
        with pytest.MonkeyPatch.context() as patch:
            skip_rendering(patch)
            analysis.analyze(cohort, folder)

    return shared("results", make)


@pytest.fixture(scope="session")
def cohort_bids(shared, cohort):
    """One of them, as a dataset that the official validator has passed."""
    from analysis.bids.export import export
    from tests.helpers import assert_valid_bids

    def make(folder):
        assert export([cohort / "sub-sim001"], folder, None)[1] == []
        assert_valid_bids(folder)

    return shared("bids", make)
