"""Getting a user's file as text."""

import os
from pathlib import Path

from bs4.dammit import UnicodeDammit

from conditions.errors import NumboothError, reason

MAX_FILE_MB = 500  # Ten thousand runs in one file take 200 to 350.


def read_bytes(path: Path, limit_mb: int = MAX_FILE_MB) -> bytes:
    try:
        with path.open("rb", buffering=0) as file:
            refuse_if_large(os.fstat(file.fileno()).st_size, path.name, limit_mb)
            return file.readall()
    except OSError as error:
        raise NumboothError(f"{path} cannot be read: {reason(error)}.") from None


def refuse_if_large(size: int, name: str, limit_mb: int = MAX_FILE_MB) -> None:
    if size > limit_mb * 10**6:
        raise NumboothError(f"{name} holds {size / 10**6:.0f} MB, and the size limit is {limit_mb} MB. Split it up.")


def decode(data: bytes) -> tuple[str, str]:
    """The text and its encoding: by its byte-order mark, else UTF-8, else Windows-1252."""
    if not data:  # The library would print a warning about it.
        return "", "utf-8"
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
