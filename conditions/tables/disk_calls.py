"""A few things that the standard library does badly on Windows."""

import contextlib
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from conditions.errors import NumboothError, reason

HELD_FOR_S = 2.0
LONGEST_PATH = 259 if os.name == "nt" else 4095
_HELD_ERRORS = (5, 32)  # Windows' "access is denied" and "in use by another process".


def _once_released(action: Callable[[], object]) -> None:
    """Rename or delete a file that a virus scanner, an indexer or OneDrive may be holding for a moment."""
    give_up_s = time.monotonic() + HELD_FOR_S
    while True:
        try:
            action()
            return
        except PermissionError as error:
            if getattr(error, "winerror", None) not in _HELD_ERRORS or time.monotonic() > give_up_s:
                raise
        time.sleep(0.02)


def is_too_long(path: Path) -> bool:
    """Whether the system, or a program on it, would refuse a path."""
    return len(str(path.absolute())) > LONGEST_PATH


def move(path: Path, onto: Path) -> None:
    _once_released(lambda: path.replace(onto))


def delete(path: Path) -> None:
    _once_released(lambda: path.unlink(missing_ok=True))


@contextlib.contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Where an access list denies a folder, `tempfile` would try again for hours."""
    try:
        folder = (parent or Path(tempfile.gettempdir())) / f".numbooth-{secrets.token_hex(4)}"
        folder.mkdir()
    except OSError as error:
        where = parent or "the system's folder for temporary files"
        raise NumboothError(f"No folder can be made in {where}: {reason(error)}. Ask for the right to.") from None
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
