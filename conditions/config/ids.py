"""Participant IDs: which are allowed, which are the same, and which are easily confused."""

import re
import unicodedata
from collections.abc import Iterable

from conditions.errors import NumboothError

MAX_LENGTH = 40
_REPEAT_SUFFIX = re.compile(r"(?<=\d)[-_]\d$")  # The _2 of p01_2.
_SEPARATOR_OR_PADDING = re.compile(r"[-_]|(?<!\d)0+(?=\d)")  # The hyphen and the zeros of p-001.


def valid_id(text: str) -> str:
    """Return an ID in its composed Unicode form, or refuse it."""
    text = unicodedata.normalize("NFC", text)
    has_only_allowed_characters = all(_is_allowed_in_an_id(character) for character in text)
    if not (has_only_allowed_characters and text[:1].isalnum() and len(text) <= MAX_LENGTH):
        raise NumboothError(
            f"The participant ID {text!r} cannot be used. An ID has 1 to {MAX_LENGTH} characters: letters, "
            "digits and, after the first, '-' and '_'."
        )
    return text


def _is_allowed_in_an_id(character: str) -> bool:
    # Scripts such as Devanagari write vowels as combining marks.
    is_combining_mark = unicodedata.category(character).startswith("M")
    return character.isalnum() or character in "-_" or is_combining_mark


def folded(participant: str) -> str:
    """Return the "folded ID": the form in which two spellings of one ID, such as P01 and p01, are equal."""
    return unicodedata.normalize("NFC", participant).casefold()


def lookalike_key(participant: str) -> str:
    """Return the form in which easily confused IDs are equal: P-01, p1 and p01_2 all become p1."""
    text = folded(unicodedata.normalize("NFKC", participant)).rstrip(".")
    text = _REPEAT_SUFFIX.sub("", text)
    return _SEPARATOR_OR_PADDING.sub("", text)


def lookalikes(participant: str, others: Iterable[str]) -> list[str]:
    """List those of the other IDs that are easily confused with this ID, but are not spelt exactly like it."""
    return sorted(
        {other for other in others if other != participant and lookalike_key(other) == lookalike_key(participant)}
    )
