"""Getting a user's file as text."""

import gzip
import io
import os
import zlib
from pathlib import Path

from bs4.dammit import UnicodeDammit

from conditions.errors import NumboothError, cause_of

MAX_FILE_MB = 500  # Ten thousand runs in one file take 200 to 350.
_BYTES_PER_MB = 10**6


def read_bytes(path: Path, limit_mb: int = MAX_FILE_MB) -> bytes:
    """Return a file's content, or refuse a file that is too large or cannot be read."""
    try:
        with path.open("rb", buffering=0) as file:
            refuse_if_large(os.fstat(file.fileno()).st_size, path.name, limit_mb)
            return file.readall()
    except OSError as error:
        raise NumboothError(f"{path} cannot be read: {cause_of(error)}.") from None


def read_unzipped(path: Path) -> bytes:
    """Return a file's content, unpacked if its name ends in .gz. The size limit holds for what is unpacked."""
    data = read_bytes(path)
    if unzipped_name(path.name) == path.name:
        return data
    try:
        with gzip.open(io.BytesIO(data)) as file:
            unpacked = file.read(MAX_FILE_MB * _BYTES_PER_MB + 1)
    except (OSError, EOFError, zlib.error):
        raise NumboothError(f"{path} is damaged, or is not packed with gzip as its name says.") from None
    if len(unpacked) > MAX_FILE_MB * _BYTES_PER_MB:
        raise NumboothError(f"{path.name} unpacks to more than the size limit of {MAX_FILE_MB} MB. Split it up.")
    return unpacked


def unzipped_name(name: str) -> str:
    """Return a file's name without any .gz at its end."""
    return name[: -len(".gz")] if name.lower().endswith(".gz") else name


def refuse_if_large(size_bytes: int, name: str, limit_mb: int = MAX_FILE_MB) -> None:
    """Refuse a size over the limit, in a message that begins with `name`."""
    size_mb = size_bytes / _BYTES_PER_MB
    if size_mb > limit_mb:
        raise NumboothError(f"{name} holds {size_mb:.0f} MB, and the size limit is {limit_mb} MB. Split it up.")


def decode(data: bytes) -> tuple[str, str]:
    """Return a file's text and its encoding: that of its byte-order mark, or else UTF-8, or else Windows-1252."""
    if not data:  # The library would print a warning about an empty file.
        return "", "utf-8"
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    return decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
