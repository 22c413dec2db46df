"""`numbooth init`: a study folder of editable copies."""

import os
import re
import secrets
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from analysis.output.writing import write_files
from conditions.config.toml_files import SHIPPED, TEMPLATES
from conditions.config.wording import editable_copy
from conditions.errors import NumboothError, did_you_mean
from conditions.seeds import SEED_LIMIT
from experiments import MAIN

EDITABLE_CONDITIONS = ("look.toml", "*/settings.toml", "*/example.csv")
# A better default that would change a study under way is shipped as `name = old  # new study folders have new`.
_FOR_NEW_FOLDERS = re.compile(r"= \S+ +# new study folders have (\S+)")


class Launcher(NamedTuple):
    """Holds the file that an operator double-clicks to open the start screen."""

    name: str
    script: str


def make_study_folder(folder: Path, template: str = "training") -> Path:
    """Fill a folder with a study file from a template and all that a lab may edit. Return the path of its launcher."""
    files = _template_files(template)
    files.update(_editable_conditions())
    files.update(_example_files())
    launcher_name, launcher_script = launcher_for(sys.platform, sys.executable)
    files[launcher_name] = launcher_script

    for name in files:
        if (folder / name).exists():
            raise NumboothError(f"{folder / name} exists, and nothing is overwritten. Choose a new folder.")
    write_files(folder, files)
    launcher_path = folder / launcher_name
    if os.name != "nt":
        launcher_path.chmod(0o755)
    return launcher_path


def launcher_for(system: str, python: str, main: str = str(MAIN)) -> Launcher:
    """Return a file that opens the start screen in its own folder, with this Python. `system` is a `sys.platform`."""
    if system == "win32":
        command = f'"{python}" "{main}" || pause'  # The pause keeps an error on screen.
        lines = [
            "@echo off",
            "chcp 65001 >nul",  # This code page lets cmd read a path with any letters.
            'pushd "%~dp0"',
            command.replace("%", "%%"),
        ]
        return Launcher("Start Numbooth.bat", "\r\n".join(lines) + "\r\n")
    name = "Start Numbooth.command" if system == "darwin" else "Start Numbooth.sh"
    command = shlex.join([python, main])
    return Launcher(name, f'#!/bin/sh\ncd "$(dirname "$0")" && exec {command}\n')


def _template_files(template: str) -> dict[str, str | bytes]:
    """Return the study file, with a fresh seed, the booth file, and any files that the template brings."""
    study_files = {path.stem: path for path in sorted((TEMPLATES / "studies").glob("*.toml"))}
    if template not in study_files:
        raise NumboothError(f"There is no template '{template}'. {did_you_mean(template, study_files)}")
    seed = secrets.randbelow(SEED_LIMIT)
    files: dict[str, str | bytes] = {
        "study.toml": _with_new_defaults(study_files[template]).replace("{seed}", str(seed)),
        "booth.toml": _with_new_defaults(TEMPLATES / "booth.toml"),
    }
    template_folder = study_files[template].with_suffix("")
    for pattern in ("*.toml", "*.py", "*/*.csv"):
        for path in template_folder.glob(pattern):
            files[path.relative_to(template_folder).as_posix()] = _with_new_defaults(path)
    return files


def _editable_conditions() -> dict[str, str]:
    """Return copies of the look, of each task's settings and example, and of the language files."""
    files = {}
    for pattern in EDITABLE_CONDITIONS:
        for path in SHIPPED.glob(pattern):
            files[f"conditions/{path.relative_to(SHIPPED).as_posix()}"] = _with_new_defaults(path)
    for path in SHIPPED.glob("language/*.toml"):
        files[f"conditions/language/{path.name}"] = editable_copy(path.stem)
    return files


def _example_files() -> dict[str, bytes]:
    files = {}
    for subfolder in ("maps", "forms"):
        for path in (TEMPLATES / subfolder).glob("*.*"):
            files[f"{subfolder}/{path.name}"] = path.read_bytes()
    return files


def _with_new_defaults(path: Path) -> str:
    """Read a shipped file, putting in the values that it gives for new study folders."""
    return _FOR_NEW_FOLDERS.sub(r"= \1", path.read_text(encoding="utf-8"))
