"""The Windows build, driven from outside under Wine. `.ci/windows` builds the rig and runs these."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.helpers import ROOT

if sys.platform != "linux" or "WINE_RIG" not in os.environ:
    collect_ignore_glob = ["test_*.py"]

INSIDE = ROOT / ".ci" / "in-wine-rig"
PYTHON = (INSIDE, "wine", "/python/python.exe")  # By its path, so that the process is Python and no launcher.


def inside(*command):
    done = subprocess.run([INSIDE, *map(str, command)], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def stop_wine():
    """Wine reads its registry, and chooses its X server, only when it starts."""
    subprocess.run([INSIDE, "wineserver", "-k"], check=False)
    inside("wineserver", "-w")


@pytest.fixture(scope="session", autouse=True)
def own_windows(worker_id):
    """Each worker gets a copy of Windows, since these tests change its registry and stop it."""
    first = os.environ["WINEPREFIX"]
    shutil.copytree(first, f"{first}-{worker_id}", symlinks=True)
    os.environ["WINEPREFIX"] = f"{first}-{worker_id}"


@pytest.fixture
def rig(rig):
    rig.program = (*PYTHON, "-m", "experiments")
    stop_wine()
    yield rig
    stop_wine()


@pytest.fixture
def registry():
    """Sets a value for one test."""
    changed = []

    def set_value(key, name, value):
        kind = "REG_DWORD" if isinstance(value, int) else "REG_SZ"
        inside("wine", "reg", "add", key, "/v", name, "/t", kind, "/d", value, "/f")
        changed.append((key, name))
        stop_wine()

    yield set_value
    for key, name in changed:
        inside("wine", "reg", "delete", key, "/v", name, "/f")
    stop_wine()


@pytest.fixture
def com5(box, registry):
    registry(r"HKLM\Software\Wine\Ports", "COM5", box.path)
    return box
