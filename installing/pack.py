"""`python run.py pack`: a folder for a USB stick, which installs Numbooth on a computer with no internet."""

from __future__ import annotations

import argparse
import contextlib
import shutil
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path

from installing.programs import find_uv, pins, quietly, succeeds, tell
from installing.stick.install import ARCHIVE, PYTHON_VERSION
from installing.system_packages import FOR_THE_BOOTH

STICK_FILES = Path(__file__).with_name("stick")
EXIT_REFUSED = 2


@dataclass(frozen=True)
class System:
    """Holds what differs between the booths that can be packed for. Both are 64-bit PCs."""

    wheels: str  # uv's name for the platform.
    python: str  # uv's name for its Python.
    suffix: str  # Of a file to double-click.
    line_end: str
    needs: str
    python_to_bring: str


SYSTEMS = {
    "windows": System(
        wheels="x86_64-pc-windows-msvc",
        python=f"cpython-{PYTHON_VERSION}-windows-x86_64-none",
        suffix=".bat",
        line_end="\r\n",
        needs="The booth needs 64-bit Windows 10 or 11.",
        python_to_bring='Bring Python 3.11.9 from python.org: the "Windows installer (64-bit)". Run it on the booth '
        'first, with "Use admin privileges" unticked.',
    ),
    "linux": System(
        wheels="x86_64-manylinux_2_34",
        python=f"cpython-{PYTHON_VERSION}-linux-x86_64-gnu",
        suffix=".sh",
        line_end="\n",
        needs="The booth needs 64-bit Linux with glibc 2.34 or later, such as Debian 12 or Ubuntu 22.04, and these "
        f"system packages: {', '.join(FOR_THE_BOOTH.split())}. If a double click does not start the installer, "
        'type: sh "Install Numbooth.sh".',
        python_to_bring=f"Install Python {PYTHON_VERSION} on the booth first, as the command python{PYTHON_VERSION}.",
    ),
}


class PackingError(Exception):
    """Packing cannot go on. The message says why."""


def pack(arguments: list[str]) -> int:
    """Carry out `python run.py pack`, and return its exit status."""
    parser = argparse.ArgumentParser(
        prog="python run.py pack", description="Pack Numbooth for a booth with no internet."
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="A new or empty folder, such as one on a USB stick.")
    parser.add_argument("--for", dest="systems", action="append", choices=SYSTEMS, help="Default: windows.")
    options = parser.parse_args(arguments)
    system_name, *others = options.systems or ["windows"]
    if others:
        parser.error("--for takes one value, and was given more than once. Keep one of them.")
    try:
        _make_folder(options.folder.resolve(), SYSTEMS[system_name])
    except (PackingError, OSError) as error:
        tell(f"Packing stopped. {error}")
        return EXIT_REFUSED
    return 0


def _make_folder(folder: Path, system: System) -> None:
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise PackingError(f"{folder} is not an empty folder. Name a new one, such as {folder / 'numbooth'}.")
    uv = find_uv()
    if not uv:
        raise PackingError("It needs uv, which could not be fetched. Connect to the internet, or install uv.")
    folder.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as scratch_name:
        scratch = Path(scratch_name)
        tell("Fetching Numbooth's libraries and packing them. This takes a few minutes.")
        libraries = _fetch_libraries(uv, system, scratch)
        python = _fetch_python(uv, system, scratch)
        shutil.make_archive(str(folder / Path(ARCHIVE).stem), "zip", libraries)
        if python and system is SYSTEMS["windows"]:
            (python / "python").unlink(missing_ok=True)  # On Linux and macOS, uv adds this link, which leads nowhere.
            shutil.copytree(python, folder / "python")
        elif python:  # A stick's file system keeps neither links nor the right to run a file, and a tar file does.
            shutil.make_archive(str(folder / "python"), "tar", python)

    about_python = "Python is included." if python else f"Python could not be downloaded. {system.python_to_bring}"
    _write_installer(folder, system, about_python)  # Last, so that a folder that was cut short cannot be started.
    print(f'Copy {folder} to the booth, and double-click "Install Numbooth{system.suffix}" in it.')
    print(about_python)


def _fetch_libraries(uv: str, system: System, scratch: Path) -> Path:
    """Install Numbooth and all that it needs into one folder, as they would be on the booth. Return that folder."""
    if not succeeds(uv, "build", "--quiet", "--wheel", "--out-dir", scratch):
        raise PackingError("Numbooth's own wheel could not be built; the cause is printed above.")
    (wheel,) = scratch.glob("*.whl")
    (scratch / "pins.txt").write_text("\n".join(pins()), encoding="utf-8")

    command = [uv, "--directory", str(scratch), "pip", "install", "--quiet", "--target", "libraries"]
    command += ["--python", sys.executable, "--python-platform", system.wheels, "--python-version", PYTHON_VERSION]
    # What is compiled here might not run there. esprima has no wheel, but is plain Python, so it can be built anywhere.
    command += ["--only-binary", ":all:", "--no-binary", "esprima"]
    if not succeeds(*command, "-c", "pins.txt", f"{wheel.name}[eeg,lsl]"):
        raise PackingError("The libraries could not be fetched; the cause is printed above.")
    return scratch / "libraries"


def _fetch_python(uv: str, system: System, scratch: Path) -> Path | None:
    """Download the booth's Python, and return its folder. Return None where that cannot be done."""
    pythons = scratch / "pythons"
    download = quietly(uv, "python", "install", "--no-bin", "--no-registry", "--install-dir", pythons, system.python)
    if download.returncode:
        return None
    return next(pythons.glob(f"cpython-{PYTHON_VERSION}.*"))


def _write_installer(folder: Path, system: System, about_python: str) -> None:
    shutil.copyfile(STICK_FILES / "install.py", folder / "install.py")
    readme = (STICK_FILES / "README.txt").read_text(encoding="utf-8")
    needs = textwrap.fill(f"{system.needs} {about_python}", 100, break_on_hyphens=False)
    script = folder / f"Install Numbooth{system.suffix}"
    texts = {
        folder / "README.txt": readme.format(needs=needs, suffix=system.suffix),
        script: (STICK_FILES / f"install{system.suffix}").read_text(encoding="utf-8"),
    }
    for path, text in texts.items():
        path.write_bytes(text.replace("\n", system.line_end).encode("utf-8"))
    with contextlib.suppress(OSError):  # A stick's file system may know no such right.
        script.chmod(0o755)
