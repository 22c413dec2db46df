"""Getting a user's file as text."""

from pathlib import Path

from conditions.errors import NumboothError, reason

MAX_FILE_MB = 100


def read_bytes(path: Path) -> bytes:
    try:
        refuse_if_large(path.stat().st_size, path.name)
        return path.read_bytes()
    except OSError as error:
        raise NumboothError(f"{path} cannot be read: {reason(error)}.") from None


def refuse_if_large(size: int, name: str) -> None:
    if size > MAX_FILE_MB * 10**6:
        raise NumboothError(f"{name} holds {size / 10**6:.0f} MB, and the size limit is {MAX_FILE_MB} MB.")


def decode(data: bytes) -> str:
    """Text by its byte-order mark, else as UTF-8, else as Windows-1252."""
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
