"""A few things that the standard library does badly on Windows."""

import contextlib
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from conditions.errors import NumboothError, cause_of

HELD_FOR_S = 2.0  # How long to wait for another program to let go of a file.
LONGEST_PATH = 259 if os.name == "nt" else 4095
_RETRY_EVERY_S = 0.02
_HELD_ERRORS = (5, 32)  # Windows' "access is denied" and "in use by another process".


def _retry_while_held(action: Callable[[], object]) -> None:
    """Rename or delete a file that a virus scanner, an indexer or OneDrive may be holding for a moment."""
    give_up_at_s = time.monotonic() + HELD_FOR_S
    while True:
        try:
            action()
            return
        except PermissionError as error:
            is_held = getattr(error, "winerror", None) in _HELD_ERRORS
            if not is_held or time.monotonic() > give_up_at_s:
                raise
        time.sleep(_RETRY_EVERY_S)


def is_too_long(path: Path) -> bool:
    """Say whether the system, or a program on it, would refuse a path for its length."""
    return len(str(path.absolute())) > LONGEST_PATH


def move(path: Path, onto: Path) -> None:
    """Rename a file, replacing any file at `onto`. Wait a moment if another program holds it."""
    _retry_while_held(lambda: path.replace(onto))


def delete(path: Path) -> None:
    """Delete a file if it exists. Wait a moment if another program holds it."""
    _retry_while_held(lambda: path.unlink(missing_ok=True))


@contextlib.contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Make a folder that is removed afterwards, in `parent` or else among the system's temporary files.

    `tempfile` does not make it, because where an access list denies a folder, `tempfile` tries again for hours.
    """
    try:
        folder = (parent or Path(tempfile.gettempdir())) / f".numbooth-{secrets.token_hex(4)}"
        folder.mkdir()
    except OSError as error:
        where = parent or "the system's folder for temporary files"
        raise NumboothError(f"No folder can be made in {where}: {cause_of(error)}. Ask for the right to.") from None
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
