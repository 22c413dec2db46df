"""Installs Numbooth from this folder into the user's home folder, and starts it. It needs no network.

Each packed version gets a folder of its own, so a study that is under way keeps the version with which it began.
"""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import zipfile
import zlib
from pathlib import Path

PYTHON_VERSION = "3.11"
ARCHIVE = "numbooth-and-libraries.zip"
STICK = Path(__file__).resolve().parent
ON_WINDOWS = os.name == "nt"
ASK_FOR_LAUNCHER = """
import json, sys
from experiments.scaffolding.new_study import launcher_for
print(json.dumps(launcher_for(sys.platform, sys.executable)))
"""


def main() -> None:
    """Install Numbooth unless this version is there already, and open its start screen."""
    version = f"{sys.version_info.major}.{sys.version_info.minor}"
    if version != PYTHON_VERSION or sys.maxsize < 2**32:
        sys.exit(f"This folder needs a 64-bit Python {PYTHON_VERSION}. README.txt says where to get it.")
    home = Path.home() / "Numbooth"
    try:
        with zipfile.ZipFile(STICK / ARCHIVE) as archive:
            program = home / f"program-{_checksum(archive)}"
            if not (program / "installed.txt").exists():
                _install(archive, program)
        launcher = _write_launchers(home, _python_of(program))
    except (zipfile.BadZipFile, zlib.error, EOFError):
        sys.exit(
            f"{ARCHIVE} is damaged. Copy the folder to the stick again, and eject the stick before pulling it out."
        )
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"Numbooth could not be installed in {home}, where it needs 3 GB: {error}")

    print(f"Numbooth is installed. From now on, start it with {launcher}")
    if sys.platform == "win32":
        os.startfile(launcher)
    else:
        subprocess.Popen([launcher])


def _checksum(archive: zipfile.ZipFile) -> str:
    contents = sorted((entry.filename, entry.CRC) for entry in archive.infolist())
    return hashlib.sha256(json.dumps(contents).encode("utf-8")).hexdigest()[:8]


def _python_of(program: Path) -> Path:
    return program / ("Scripts/python.exe" if ON_WINDOWS else "bin/python")


def _install(archive: zipfile.ZipFile, program: Path) -> None:
    print(f"Installing Numbooth into {program}. This takes a few minutes.", flush=True)
    if program.exists():  # An earlier try was cut short.
        shutil.rmtree(program)
    python = Path(sys.executable)
    if (STICK / "python").exists() or (STICK / "python.tar").exists():  # This Python will leave with the stick.
        shutil.copytree(sys.base_prefix, program / "python", symlinks=True)
        python = program / "python" / python.relative_to(sys.base_prefix)
    subprocess.run([python, "-I", "-m", "venv", "--without-pip", program], check=True)

    libraries = program / ("Lib" if ON_WINDOWS else f"lib/python{PYTHON_VERSION}") / "site-packages"
    archive.extractall(libraries)
    # Compiled bytecode opens the first window much sooner. A few files that libraries never import do not compile.
    compile_all = [python, "-I", "-W", "ignore", "-m", "compileall", "-qq", "-j", "0", "-x", r"[\\/]tests[\\/]"]
    subprocess.run([*map(str, compile_all), libraries], check=False)
    (program / "installed.txt").write_text("The installation is complete.\n", encoding="utf-8")


def _write_launchers(home: Path, python: Path) -> Path:
    """Write the file that opens the start screen, and the `numbooth` command. Return the path of the first."""
    name, script = json.loads(subprocess.check_output([python, "-I", "-c", ASK_FOR_LAUNCHER]))
    scripts = {name: script}
    if ON_WINDOWS:
        scripts["numbooth.bat"] = f'@"%~dp0{python.relative_to(home)}" -P -m experiments %*\r\n'
    else:
        scripts["numbooth"] = f'#!/bin/sh\nexec {shlex.quote(str(python))} -P -m experiments "$@"\n'
    for file_name, text in scripts.items():
        (home / file_name).write_bytes(text.encode("utf-8"))
        (home / file_name).chmod(0o755)
    return home / str(name)


if __name__ == "__main__":
    main()
