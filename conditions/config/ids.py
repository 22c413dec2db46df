"""Participant IDs."""

import re
import unicodedata
from collections.abc import Iterable

from conditions.errors import NumboothError

MAX_LENGTH = 40


def valid_id(text: str) -> str:
    """The ID in its composed Unicode form, or a refusal."""
    text = unicodedata.normalize("NFC", text)
    # Scripts such as Devanagari write vowels as combining marks.
    allowed = all(char.isalnum() or char in "-_" or unicodedata.category(char)[0] == "M" for char in text)
    if not (allowed and text[:1].isalnum() and len(text) <= MAX_LENGTH):
        raise NumboothError(
            f"The participant ID {text!r} cannot be used. An ID has 1 to {MAX_LENGTH} characters: letters, "
            "digits and, after the first, '-' and '_'."
        )
    return text


def folded(participant: str) -> str:
    """The form in which two spellings of one ID are equal."""
    return unicodedata.normalize("NFC", participant).casefold()


def skeleton(participant: str) -> str:
    """The form in which easily confused IDs are equal: no case, separators, padding or repeat suffix."""
    bare = re.sub(r"(?<=\d)[-_]\d$", "", folded(unicodedata.normalize("NFKC", participant)).rstrip("."))
    return re.sub(r"[-_]|(?<!\d)0+(?=\d)", "", bare)


def lookalikes(participant: str, others: Iterable[str]) -> list[str]:
    return sorted({other for other in others if other != participant and skeleton(other) == skeleton(participant)})
