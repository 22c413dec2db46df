"""What identifies the exact code of this Numbooth. Every run and every analysis records it.

The build of a wheel runs this file by itself, so it imports only the standard library.
"""

import functools
import hashlib
import subprocess
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]  # The checkout, or the folder into which the packages were installed.
COMMIT_FILE = "conditions/config/COMMIT"  # A wheel has it in place of a git repository.
DIGITS = 12

# What the checksum covers. A script that is started by itself may save tables beside it, and those are not code.
_SUFFIXES_BY_PACKAGE = {
    "analysis": (".py", ".html"),
    "conditions": (".py", ".toml", ".csv", ".txt", ".png", ".wav"),
    "experiments": (".py", ".html", ".toml"),
}


@functools.cache
def code_identity() -> dict[str, str]:
    """Return Numbooth's version, the checksum of its files and, where that is known, its git commit."""
    identity = {"numbooth": version("numbooth"), "numbooth_checksum": checksum_of(PROJECT)}
    commit = commit_of(PROJECT)
    if commit:
        identity["numbooth_commit"] = commit
    return identity


def describe_code(identity: Mapping[str, str]) -> str:
    """Put an identity in words, such as "Numbooth 2.0.0 (commit 1a2b3c4d5e6f, checksum 0f9e8d7c6b5a)"."""
    details = []
    if "numbooth_commit" in identity:
        details.append(f"commit {identity['numbooth_commit'].replace('-dirty', ' with local changes')}")
    if "numbooth_checksum" in identity:
        details.append(f"checksum {identity['numbooth_checksum']}")
    name = f"Numbooth {identity.get('numbooth', 'of an unknown version')}"
    return f"{name} ({', '.join(details)})" if details else name


def checksum_of(project: Path) -> str:
    """Return a checksum of the three packages. It is the same however and wherever they were installed."""
    path_by_name = {}
    for package, suffixes in _SUFFIXES_BY_PACKAGE.items():
        for path in (project / package).rglob("*"):
            if path.suffix in suffixes and not path.name.startswith("."):
                path_by_name[path.relative_to(project).as_posix()] = path
    checksum = hashlib.sha256()
    for name, path in sorted(path_by_name.items()):
        checksum.update(name.encode("utf-8") + hashlib.sha256(path.read_bytes()).digest())
    return checksum.hexdigest()[:DIGITS]


def commit_of(project: Path) -> str | None:
    """Return the git commit that the code came from, with -dirty after it if any file was changed since."""
    if (project / COMMIT_FILE).exists():
        return (project / COMMIT_FILE).read_text(encoding="utf-8")
    if not (project / ".git").exists():  # Git would answer for any other repository that holds this folder.
        return None
    command = ["git", "describe", "--always", "--dirty", "--exclude=*", f"--abbrev={DIGITS}"]
    try:
        answer = subprocess.run(command, cwd=project, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except OSError:  # Git is not installed.
        return None
    return answer.stdout.decode("ascii").strip() or None
