"""Packing Numbooth for a booth with no internet, with a stand-in for the Python that uv would download."""

import json
import os
import sys
import tarfile
import time
from pathlib import Path

from tests.helpers import call


def offer_python(folder, system, parts):
    """Pack some folders as uv's Pythons are packed, and return the variable that makes uv take it from there."""
    archive = folder / "python.tar.gz"
    left_out = ("site-packages/", "__pycache__", "/test/", ".pdb", ".a")

    def needed(entry):
        is_left_out = any(part in entry.name if part[0] != "." else entry.name.endswith(part) for part in left_out)
        return None if is_left_out else entry

    with tarfile.open(archive, "w:gz", compresslevel=1) as tar:
        for name, path in parts.items():
            tar.add(path, f"python/{name}", filter=needed)
    libc = "gnu" if system == "linux" else "none"
    entry = {"name": "cpython", "arch": {"family": "x86_64", "variant": None}, "os": system, "libc": libc}
    entry |= {"major": 3, "minor": 11, "patch": 7, "prerelease": "", "url": archive.as_uri(), "sha256": None}
    (folder / "pythons.json").write_text(
        json.dumps({f"cpython-3.11.7-{system}-x86_64-{libc}": entry}), encoding="utf-8"
    )
    return {"UV_PYTHON_DOWNLOADS_JSON_URL": str(folder / "pythons.json")}


def pack(project, stick, system, **variables):
    """Return what `run.py pack` prints."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])  # With this environment's uv.
    command = (sys.executable, project / "run.py", "pack", stick, "--for", system)
    return call(*command, env=os.environ | {"PATH": path} | variables)


def wait_for_start_screen(rig, patience_s):
    """The installer ends as soon as it has begun to open the start screen, so the rig's own waiting would give up."""
    assert rig.process.wait(patience_s) == 0, rig.console
    deadline = time.monotonic() + 120
    while not rig.window_titled("Numbooth"):
        assert time.monotonic() < deadline, rig.console
        time.sleep(0.1)
