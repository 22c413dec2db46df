"""`numbooth init`: a study folder of editable copies."""

import os
import re
import secrets
import shlex
import sys
from pathlib import Path

from analysis.output.writing import write_files
from conditions.config.toml_files import SHIPPED, TEMPLATES
from conditions.config.wording import editable_copy
from conditions.errors import NumboothError, nearest
from conditions.seeds import SEED_LIMIT
from experiments import MAIN

EDITABLE = ("look.toml", "*/settings.toml", "*/example.csv")
# A better default that would change a study under way is shipped as `name = old  # new study folders have new`.
_FOR_NEW_FOLDERS = re.compile(r"= \S+ +# new study folders have (\S+)")


def launcher(system: str, python: str, main: str = str(MAIN)) -> tuple[str, str]:
    """The name and text of a file that opens the start screen in its own folder, with this Python."""
    if system == "win32":
        # Code page 65001 lets cmd read a path with any letters; the pause keeps an error on screen.
        lines = [
            "@echo off",
            "chcp 65001 >nul",
            'pushd "%~dp0"',
            f'"{python}" "{main}" || pause'.replace("%", "%%"),
        ]
        return "Start Numbooth.bat", "\r\n".join(lines) + "\r\n"
    script = f'#!/bin/sh\ncd "$(dirname "$0")" && exec {shlex.join([python, main])}\n'
    return "Start Numbooth.command" if system == "darwin" else "Start Numbooth.sh", script


def _copy_of(path: Path) -> str:
    return _FOR_NEW_FOLDERS.sub(r"= \1", path.read_text(encoding="utf-8"))


def make_study_folder(folder: Path, template: str = "training") -> Path:
    """Returns the launcher."""
    studies = {path.stem: path for path in sorted((TEMPLATES / "studies").glob("*.toml"))}
    if template not in studies:
        raise NumboothError(f"There is no template '{template}'. {nearest(template, studies)}")
    name, script = launcher(sys.platform, sys.executable)
    templates = {
        "study.toml": _copy_of(studies[template]).replace("{seed}", str(secrets.randbelow(SEED_LIMIT))),
        "booth.toml": _copy_of(TEMPLATES / "booth.toml"),
    }
    # A template may bring files of its own, in a folder of its name.
    brought = studies[template].with_suffix("")
    for path in (path for pattern in ("*.toml", "*.py", "*/*.csv") for path in brought.glob(pattern)):
        templates[path.relative_to(brought).as_posix()] = _copy_of(path)
    copies = {
        f"conditions/{path.relative_to(SHIPPED).as_posix()}": _copy_of(path)
        for pattern in EDITABLE
        for path in SHIPPED.glob(pattern)
    }
    languages = {
        f"conditions/language/{path.name}": editable_copy(path.stem) for path in SHIPPED.glob("language/*.toml")
    }
    examples = {
        f"{kind}/{path.name}": path.read_bytes()
        for kind in ("maps", "forms")
        for path in (TEMPLATES / kind).glob("*.*")
    }
    files: dict[str, str | bytes] = {**templates, **copies, **languages, **examples, name: script}
    if taken := next((one for one in files if (folder / one).exists()), None):
        raise NumboothError(f"{folder / taken} exists, and nothing is overwritten. Choose a new folder.")
    write_files(folder, files)
    if os.name != "nt":
        (folder / name).chmod(0o755)
    return folder / name
