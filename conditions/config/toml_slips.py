"""The slips that people make in a TOML file, each explained with the line as it should be."""

import re
from collections.abc import Callable

_MOST_CHARACTERS_QUOTED = 100
_BACKSLASH_CAUSE = "a backslash between double quotes has a special meaning, so put a path in single quotes"
# A path between double quotes, outside comments.
_QUOTED_PATH = re.compile(
    r"""
    ^[^#\n]*?
    (?: \b(?:data|conditions|font) \s*=\s* "    # The value of a key that takes a path,
      | "(?=[A-Za-z]:\\)                        # or any text that begins with a drive letter.
    )
    (?P<path>[^"\n]*)"
    """,
    re.MULTILINE | re.VERBOSE,
)
_CONTROL_ESCAPES = set("btnfr")  # After a backslash, each of these letters means a character such as a tab.


def _with_straight_quotes(line: str) -> str:
    line = re.sub("[“”„«»]", '"', line)
    return re.sub("[‘’‚]", "'", line)  # noqa: RUF001


def _with_plain_spaces(line: str) -> str:
    return re.sub(r"[^\S \t]", " ", line)


def _with_single_quoted_backslashes(line: str) -> str:
    return re.sub(r'"([^"\']*\\[^"\']*)"', r"'\1'", line)


def _with_lower_case_booleans(line: str) -> str:
    return re.sub(r"(?<=[=\[,])\s*(?:True|TRUE|False|FALSE)\b", lambda match: match[0].lower(), line)


def _with_decimal_point(line: str) -> str:
    return re.sub(r"(=\s*-?\d+),(\d)", r"\1.\2", line)


def _with_text_quoted(line: str) -> str:
    # The groups are the key with its equals sign, a value that begins with a letter, and any comment.
    return re.sub(r"^([^=]+=\s*)(?!true\b|false\b)([^\W\d][^#'\"]*?)(\s*(#.*)?)$", r"\1'\2'\3", line)


# Each cause, with the function that repairs a line. They are applied in this order, each on top of the earlier ones.
_REPAIRS: dict[str, Callable[[str], str]] = {
    "quotes must be straight, not curly": _with_straight_quotes,
    "it has a special space, as word processors write": _with_plain_spaces,
    _BACKSLASH_CAUSE: _with_single_quoted_backslashes,
    "true and false are in lower case": _with_lower_case_booleans,
    "a number has a decimal point, not a comma": _with_decimal_point,
    "text needs quotes": _with_text_quoted,
}


def explain_error(text: str, parser_message: str, is_valid: Callable[[str], bool]) -> str:
    """Say why a text is not valid TOML. If known repairs make the faulty line valid, show the repaired line."""
    place = re.search(r"\(at line (\d+), column \d+\)", parser_message)
    last_line_number = len(text.rstrip().split("\n"))
    line_number = int(place[1]) if place else last_line_number
    line = text.split("\n")[line_number - 1].strip()

    mended = line
    causes = []
    for cause, repair in _REPAIRS.items():
        repaired = repair(mended)
        if repaired == mended:
            continue
        mended = repaired
        causes.append(cause)
        # The line may be one item of a list.
        if is_valid(mended) or is_valid(f"list = [\n{mended}\n]"):
            return f"In line {line_number}, {' and '.join(causes)}. Write: {mended}"
    parser_cause = parser_message.partition(" (at ")[0]
    return f"{parser_cause}, in line {line_number}: {line[:_MOST_CHARACTERS_QUOTED]}"


def explain_escaped_path(text: str) -> str | None:
    r"""Explain the first Windows path that is valid TOML but does not mean what it shows. Return None if there is none.

    Between double quotes, \t or \n in a path becomes a tab or a line end, and \\server loses a backslash.
    """
    for match in _QUOTED_PATH.finditer(text):
        escaped_characters = set(re.findall(r"\\(.)", match["path"]))
        names_a_server = re.match(r"\\\\[^\\]", match["path"])
        if escaped_characters & _CONTROL_ESCAPES or names_a_server:
            line_number = text.count("\n", 0, match.end()) + 1
            line = text.splitlines()[line_number - 1].strip()
            return f"In line {line_number}, {_BACKSLASH_CAUSE}. Write: {_with_single_quoted_backslashes(line)}"
    return None
