"""Installing Numbooth into the project's own `.venv`, one part at a time."""

from __future__ import annotations

import enum
import hashlib
import os
import platform
import re
import shutil
import sys
from pathlib import Path

from installing.programs import REQUIREMENTS, ROOT, find_uv, pins, python_in, quietly, succeeds, tell
from installing.system_packages import install_system_packages

VENV = ROOT / ".venv"
PYTHON = python_in(VENV)
STAMP = VENV / "installed.txt"  # It holds the part that is installed, and what it was installed from.
ONLY_FOR_THE_BOOTH = re.compile(r"(psychopy|pyqt6|sounddevice)\b")


class Part(enum.IntEnum):
    """A part of Numbooth. Each includes those before it."""

    ANALYSIS = 1
    EEG = 2
    BOOTH = 3


_IN_WORDS = {
    Part.ANALYSIS: "Numbooth's analysis (about 650 MB, once)",
    Part.EEG: "Numbooth's analysis and its EEG readers (about 700 MB, once)",
    Part.BOOTH: "Numbooth with PsychoPy (about 2 GB, once)",
}


def install(part: Part) -> None:
    """Install a part, unless it is there and up to date. What was installed before is brought up to date with it."""
    installed_part, installed_from = _read_stamp()
    if installed_part and installed_part >= part:
        if installed_from == _fingerprint():
            return
        part = installed_part
    if part == Part.BOOTH:
        install_system_packages()
    tell(f"Installing {_IN_WORDS[part]} into {VENV}.")
    if not _install_with_uv(part):
        tell("That did not work with uv. Trying pip, which takes a few minutes.")
        _install_with_pip(part)
    STAMP.write_text(f"{part.name} {_fingerprint()}", encoding="utf-8")


def _read_stamp() -> tuple[Part | None, str]:
    if not (STAMP.exists() and _has_environment()):
        return None, ""
    name, _, fingerprint = STAMP.read_text(encoding="utf-8").partition(" ")
    return Part.__members__.get(name), fingerprint


def _fingerprint() -> str:
    """Sum up the pins, the version and the project's place. The environment points there, so a move outdates it."""
    contents = REQUIREMENTS.read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    return hashlib.sha256(contents + bytes(ROOT)).hexdigest()


def _install_with_uv(part: Part) -> bool:
    """Say whether it worked. Where no suitable Python is installed, uv downloads one, and needs no administrator."""
    uv = find_uv()
    if not uv:
        return False
    if not _has_environment():
        python = _installed_python() or _supported_versions()[0]
        if not succeeds(uv, "venv", "--allow-existing", "--python", python, VENV):
            return False
    command = [uv, "pip", "install", "--quiet", "--python", str(PYTHON)]
    # Without compiled bytecode, the first window takes several times as long to open.
    for_libraries = ["--compile-bytecode"] if part == Part.BOOTH else []
    return _install_project(command) and _install_libraries([*command, *for_libraries], part)


def _install_with_pip(part: Part) -> None:
    if not _has_environment():
        python = _installed_python()
        if not python:
            versions = _supported_versions()
            sys.exit(f"Numbooth needs Python {' or '.join(versions)} here. Install {versions[0]} from python.org.")
        succeeds(python, "-m", "venv", VENV)
    succeeds(PYTHON, "-m", "ensurepip")  # An environment that uv made has no pip yet.
    command = [str(PYTHON), "-m", "pip", "install", "--quiet"]
    if not (_install_project(command) and _install_libraries(command, part)):
        sys.exit("The installation failed; the cause is printed above.")


def _install_project(install_command: list[str]) -> bool:
    """Make the environment point to the project's folder, if the requirements ask for that."""
    if "-e ." not in REQUIREMENTS.read_text(encoding="utf-8").splitlines():
        return True
    if not succeeds(*install_command, "--no-deps", "-e", "."):
        return False
    # On Windows, Python misreads a pointer whose path has an accent. A relative one has only dots.
    for pointer in (*VENV.glob("Lib/site-packages/*numbooth*.pth"), *VENV.glob("lib/*/site-packages/*numbooth*.pth")):
        pointer.unlink()  # It may be a link into uv's cache.
        pointer.write_text(os.path.relpath(ROOT, pointer.resolve().parent), encoding="utf-8")
    return True


def _install_libraries(install_command: list[str], part: Part) -> bool:
    pins_file = Path(VENV.name, "pins.txt")  # The path is relative, because uv cuts such a path at a space.
    (ROOT / pins_file).write_text("\n".join(pins()), encoding="utf-8")
    if part == Part.BOOTH:
        return succeeds(*install_command, "-r", pins_file)
    return succeeds(*install_command, "-c", pins_file, *_libraries_of(part))


def _libraries_of(part: Part) -> list[str]:
    """List what a part without the booth needs, from what the installed project declares."""
    ask = "from importlib.metadata import requires; print(*requires('numbooth'), sep='\\n')"
    libraries = []
    for requirement in quietly(PYTHON, "-c", ask).stdout.splitlines():
        library, _, condition = requirement.partition(";")
        if "extra ==" not in condition and not ONLY_FOR_THE_BOOTH.match(library):
            libraries.append(requirement)
        elif part == Part.EEG and "'eeg'" in condition:
            libraries.append(library)
    return libraries


def _supported_versions() -> list[str]:
    """List the Pythons for which PsychoPy's compiled dependencies have wheels here, best first."""
    if platform.system() == "Darwin" and platform.machine() == "arm64":
        return ["3.10"]
    return ["3.11", "3.10"] if os.name == "nt" else ["3.11", "3.12", "3.10"]


def _installed_python() -> str | None:
    """Return the path of a suitable Python, if there is one."""
    versions = _supported_versions()
    if f"{sys.version_info.major}.{sys.version_info.minor}" in versions:
        return sys.executable
    for version in versions:
        commands = [[f"python{version}"], ["py", f"-{version}"]]
        commands += [[str(path)] for path in sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))]
        for command in commands:
            if shutil.which(command[0]):
                answer = quietly(*command, "-X", "utf8", "-c", "import sys; print(sys.executable)")
                if answer.returncode == 0:
                    return answer.stdout.strip()
    return None


def _has_environment() -> bool:
    try:
        version = quietly(PYTHON, "-c", "import sys; print(*sys.version_info[:2], sep='.')").stdout.strip()
    except OSError:
        return False
    if version and version not in _supported_versions():
        sys.exit(f"{VENV} has Python {version}, which PsychoPy does not support. Delete that folder, and try again.")
    return bool(version)
