"""Reading a lab's own text for a page or a consent form."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass, replace
from pathlib import Path

from conditions.errors import NumboothError
from conditions.tables.decoding import decode, read_bytes
from conditions.tables.reading import naming

MAX_FILE_MB = 1
MAX_CHARACTERS = 50_000
MAX_TITLE = 120
MAX_STATEMENT = 400
# Such as [ ] or [optional], also as an item of a list, or a word processor's box.
_BOX = re.compile(r"(?:[-*•]\s*|\d+[.)]\s*)?(?:\[\s*(\w{0,10}|[✓✔?])\s*\]|[☐□])\s*(.*)")
# How people mark a statement as optional when they do not know of [optional], in the languages that we ship.
# "Voluntary:" without brackets is no such mark, since it often heads the statement that one may leave at any time.
_OPTIONAL_MARK = r"[(\[]\s*(?:optional\b[^()\[\]]*|voluntary|freiwillig)\s*[)\]]"
_OPTIONAL_FIRST = re.compile(rf"^(?:[-*•]\s*)?(?:{_OPTIONAL_MARK}:?|optional\s*(?:[:.]|[-–—]\s|$))", re.IGNORECASE)
_OPTIONAL_LAST = re.compile(rf"\s*(?:{_OPTIONAL_MARK}|\s[-–—]\s*optional)(?=\.?$)", re.IGNORECASE)
_OPTIONAL_IN_BRACKETS = re.compile(rf"{_OPTIONAL_MARK}|\([^()]*\boptional\b[^()]*\)", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    number: int
    text: str
    is_required: bool
    allows_sharing: bool = False


@dataclass(frozen=True)
class FormText:
    title: str
    parts: tuple[str | Statement, ...]  # Stretches of text and statements, in the file's order.
    sha256: str

    @property
    def statements(self) -> list[Statement]:
        return [part for part in self.parts if isinstance(part, Statement)]


def read_page(path: Path) -> FormText:
    title, *body = lines = _lines(path)
    return FormText(title, (_joined(body),), _sha256(lines))


def read_consent(path: Path) -> FormText:
    title, *body = lines = _lines(path)
    parts: list[str | Statement] = []
    waiting: list[str] = []
    count = 0
    with naming(path):
        if _BOX.fullmatch(title):
            raise NumboothError("Its first line is the title, so it cannot be a statement. Put a title above it.")
        for line in body:
            box = _BOX.fullmatch(line)
            last = parts[-1] if parts and not waiting else None
            if box and not (box[1] or "").isdecimal():  # [1] begins a reference.
                count += 1
                parts += [*filter(None, [_joined(waiting)]), _statement(count, box[1] or "", box[2])]
                waiting = []
            elif _OPTIONAL_FIRST.match(line):
                raise NumboothError(
                    f"The line '{line[:60]}' does not say which statement is optional. Begin the line of each optional "
                    "statement with [optional], in place of [ ]."
                )
            elif line and isinstance(last, Statement):
                parts[-1] = replace(last, text=f"{last.text} {line}".strip())
            else:
                waiting.append(line)
        parts = [_with_optional_mark_read(part) if isinstance(part, Statement) else part for part in parts]
        text = FormText(title, (*parts, *filter(None, [_joined(waiting)])), _sha256(lines))
        if not any(statement.is_required for statement in text.statements):
            raise NumboothError("It has no statement that must be ticked. Begin the line of each with [ ].")
        for statement in text.statements:
            if not 0 < len(statement.text) <= MAX_STATEMENT:
                raise NumboothError(
                    f"Statement {statement.number} has {len(statement.text)} characters, and needs 1 to "
                    f"{MAX_STATEMENT}. An empty line ends a statement."
                )
    return text


def _statement(number: int, mark: str, text: str) -> Statement:
    if mark.casefold() not in ("", "optional", "share"):
        raise NumboothError(
            f"Statement {number} begins with [{mark}]. Write [ ], or [optional] if it may stay empty, or [share] if it "
            "allows sharing."
        )
    return Statement(number, text, is_required=not mark, allows_sharing=mark.casefold() == "share")


def _with_optional_mark_read(statement: Statement) -> Statement:
    """A statement that begins or ends with (optional) is optional. The screen adds that word by itself."""
    text = _OPTIONAL_LAST.sub("", _OPTIONAL_FIRST.sub("", statement.text)).strip()
    if text != statement.text:
        return replace(statement, text=text, is_required=False)
    if statement.is_required and _OPTIONAL_IN_BRACKETS.search(text):
        raise NumboothError(
            f"Statement {statement.number} must be ticked, but has 'optional' in brackets inside it. Make the optional "
            "part a statement of its own, and begin that line with [optional]."
        )
    return statement


def _lines(path: Path) -> list[str]:
    """From the title on."""
    if path.suffix.lower() != ".txt":
        raise NumboothError(f"{path} cannot be shown. Save it as plain text (.txt). A page may also be a PNG or JPEG.")
    text = decode(read_bytes(path, MAX_FILE_MB))[0].replace("\ufeff", "").rstrip("\0\x1a").strip()
    lines = [" ".join(line.split()) for line in unicodedata.normalize("NFC", text).splitlines()]
    with naming(path):
        if not lines:
            raise NumboothError("It is empty. Was it saved?")
        if text.startswith("{\\rtf") or "\0" in text:
            raise NumboothError("It is not plain text, whatever its name says. Save it again as plain text.")
        if len(text) > MAX_CHARACTERS:
            raise NumboothError(f"It has {len(text)} characters, and the limit is {MAX_CHARACTERS}. Split it up.")
        if len(lines[0]) > MAX_TITLE:
            raise NumboothError(f"Its first line is the title, which can have {MAX_TITLE} characters. Add a short one.")
    return lines


def _joined(lines: list[str]) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _sha256(lines: list[str]) -> str:
    return hashlib.sha256(_joined(lines).encode("utf-8")).hexdigest()
