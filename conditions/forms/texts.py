"""Reading a lab's own text for a page or a consent form. The first line of such a file is its title."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from conditions.errors import NumboothError
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.reading import naming_the_file

MAX_FILE_MB = 1
MAX_CHARACTERS = 50_000
MAX_TITLE_CHARACTERS = 120
MAX_STATEMENT_CHARACTERS = 400

# A line that begins with a box to tick.
_BOXED_LINE = re.compile(
    r"""
    (?: [-*•]\s* | \d+[.)]\s* )?                    # It may be an item of a list.
    (?: \[ \s* (?P<mark>\w{0,10}|[✓✔?]) \s* \]      # Such as [ ] or [optional],
      | [☐□]                                        # or a word processor's box.
    )
    \s* (?P<text>.*)
    """,
    re.VERBOSE,
)
# How people mark a statement as optional when they do not know of [optional], in the languages that we ship.
# "Voluntary:" without brackets is no such mark, since it often heads the statement that one may leave at any time.
_OPTIONAL_MARK = r"[(\[]\s*(?:optional\b[^()\[\]]*|voluntary|freiwillig)\s*[)\]]"
# "(optional) I agree", "Optional: I agree" or "Optional – I agree".
_OPTIONAL_FIRST = re.compile(rf"^(?:[-*•]\s*)?(?:{_OPTIONAL_MARK}:?|optional\s*(?:[:.]|[-–—]\s|$))", re.IGNORECASE)
# "I agree (optional)." or "I agree – optional".
_OPTIONAL_LAST = re.compile(rf"\s*(?:{_OPTIONAL_MARK}|\s[-–—]\s*optional)(?=\.?$)", re.IGNORECASE)
# "I agree to be recorded (this is optional) and to take part."
_OPTIONAL_IN_BRACKETS = re.compile(rf"{_OPTIONAL_MARK}|\([^()]*\boptional\b[^()]*\)", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    """A statement on a consent form, with a box to tick.

    Attributes:
        number: Its place among the form's statements, from 1.
        text: What it says.
        is_required: Whether it must be ticked to take part.
        allows_sharing: Whether ticking it allows the participant's data to be shared.
    """

    number: int
    text: str
    is_required: bool
    allows_sharing: bool = False


@dataclass(frozen=True)
class FormText:
    """The text of a page or a consent form.

    Attributes:
        title: The file's first line.
        parts: Stretches of text and statements, in the file's order. A page is one stretch of text.
        sha256: The checksum of the text, whatever its encoding and line ends.
    """

    title: str
    parts: tuple[str | Statement, ...]
    sha256: str

    @property
    def statements(self) -> list[Statement]:
        return [part for part in self.parts if isinstance(part, Statement)]


def read_page(path: Path) -> FormText:
    """Read the text file of a page."""
    lines = _read_lines(path)
    title, *body = lines
    return FormText(title, (_joined(body),), _sha256(lines))


def read_consent(path: Path) -> FormText:
    """Read the text file of a consent form, in which each statement begins with a box such as [ ]."""
    lines = _read_lines(path)
    title, *body = lines
    with naming_the_file(path):
        if _BOXED_LINE.fullmatch(title):
            raise NumboothError("Its first line is the title, so it cannot be a statement. Put a title above it.")
        parts = _split_into_parts(body)
        parts = [_with_optional_mark_read(part) if isinstance(part, Statement) else part for part in parts]
        text = FormText(title, tuple(parts), _sha256(lines))
        _check_statements(text.statements)
    return text


def _split_into_parts(body: Sequence[str]) -> list[str | Statement]:
    """Split lines into stretches of text and statements. A statement runs on until an empty line or the next box."""
    parts: list[str | Statement] = []
    text_lines: list[str] = []  # The lines since the last statement ended.
    statement_count = 0
    for line in body:
        boxed = _BOXED_LINE.fullmatch(line)
        mark = (boxed["mark"] or "") if boxed else ""
        if boxed and not mark.isdecimal():  # [1] begins a reference.
            statement_count += 1
            parts.append(_joined(text_lines))
            parts.append(_new_statement(statement_count, mark, boxed["text"]))
            text_lines = []
        elif _OPTIONAL_FIRST.match(line):
            raise NumboothError(
                f"The line '{line[:60]}' does not say which statement is optional. Begin the line of each optional "
                "statement with [optional], in place of [ ]."
            )
        elif line and not text_lines and parts and isinstance(parts[-1], Statement):
            statement = parts[-1]
            parts[-1] = replace(statement, text=f"{statement.text} {line}".strip())
        else:
            text_lines.append(line)
    parts.append(_joined(text_lines))
    return [part for part in parts if part != ""]


def _new_statement(number: int, mark: str, text: str) -> Statement:
    """Make a statement from its first line. `mark` is what stands in its box."""
    if mark.casefold() not in ("", "optional", "share"):
        raise NumboothError(
            f"Statement {number} begins with [{mark}]. Write [ ], or [optional] if it may stay empty, or [share] if it "
            "allows sharing."
        )
    return Statement(number, text, is_required=not mark, allows_sharing=mark.casefold() == "share")


def _with_optional_mark_read(statement: Statement) -> Statement:
    """Make a statement optional if it begins or ends with "(optional)", and drop that word, which the screen adds."""
    text = _OPTIONAL_FIRST.sub("", statement.text)
    text = _OPTIONAL_LAST.sub("", text).strip()
    if text != statement.text:
        return replace(statement, text=text, is_required=False)
    if statement.is_required and _OPTIONAL_IN_BRACKETS.search(text):
        raise NumboothError(
            f"Statement {statement.number} must be ticked, but has 'optional' in brackets inside it. Make the optional "
            "part a statement of its own, and begin that line with [optional]."
        )
    return statement


def _check_statements(statements: Sequence[Statement]) -> None:
    if not any(statement.is_required for statement in statements):
        raise NumboothError("It has no statement that must be ticked. Begin the line of each with [ ].")
    for statement in statements:
        if not 0 < len(statement.text) <= MAX_STATEMENT_CHARACTERS:
            raise NumboothError(
                f"Statement {statement.number} has {len(statement.text)} characters, and needs 1 to "
                f"{MAX_STATEMENT_CHARACTERS}. An empty line ends a statement."
            )


def _read_lines(path: Path) -> list[str]:
    """Read a text file's lines from the title on, each with single spaces between its words."""
    if path.suffix.lower() != ".txt":
        raise NumboothError(f"{path} cannot be shown. Save it as plain text (.txt). A page may also be a PNG or JPEG.")
    text = decode(read_bytes(path, MAX_FILE_MB))[0]
    # Editors leave byte order marks, and padding or an end-of-file character at the end.
    text = text.replace("\ufeff", "").rstrip("\0\x1a").strip()
    lines = [" ".join(line.split()) for line in unicodedata.normalize("NFC", text).splitlines()]
    with naming_the_file(path):
        if not lines:
            raise NumboothError("It is empty. Was it saved?")
        if text.startswith("{\\rtf") or "\0" in text:
            raise NumboothError("It is not plain text, whatever its name says. Save it again as plain text.")
        if len(text) > MAX_CHARACTERS:
            raise NumboothError(f"It has {len(text)} characters, and the limit is {MAX_CHARACTERS}. Split it up.")
        if len(lines[0]) > MAX_TITLE_CHARACTERS:
            raise NumboothError(
                f"Its first line is the title, which can have {MAX_TITLE_CHARACTERS} characters. Add a short one."
            )
    return lines


def _joined(lines: Sequence[str]) -> str:
    """Join lines into a text that has at most one empty line between its paragraphs."""
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _sha256(lines: Sequence[str]) -> str:
    return hashlib.sha256(_joined(lines).encode("utf-8")).hexdigest()
