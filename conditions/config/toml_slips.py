"""The slips that people make in a TOML file, each explained with the line as it should be."""

import re
from collections.abc import Callable

_BACKSLASHES = "a backslash between double quotes has a special meaning, so put a path in single quotes"
_QUOTED_WITH_BACKSLASH = re.compile(r'"([^"\']*\\[^"\']*)"')
# Such a path parses, but \t or \n in it has become a tab or a line end, and \\server has lost a backslash.
_PATH_VALUE = re.compile(r'^[^#\n]*?(?:\b(?:data|conditions|font)\s*=\s*"|"(?=[A-Za-z]:\\))([^"\n]*)"', re.MULTILINE)
_ESCAPE = re.compile(r"\\(.)")


def _single_quoted(line: str) -> str:
    return _QUOTED_WITH_BACKSLASH.sub(r"'\1'", line)


_REPAIRS: dict[str, Callable[[str], str]] = {
    "quotes must be straight, not curly": lambda line: re.sub("[‘’‚]", "'", re.sub("[“”„«»]", '"', line)),  # noqa: RUF001
    "it has a special space, as word processors write": lambda line: re.sub(r"[^\S \t]", " ", line),
    _BACKSLASHES: _single_quoted,
    "true and false are in lower case": lambda line: re.sub(
        r"(?<=[=\[,])\s*(?:True|TRUE|False|FALSE)\b", lambda found: found[0].lower(), line
    ),
    "a number has a decimal point, not a comma": lambda line: re.sub(r"(=\s*-?\d+),(\d)", r"\1.\2", line),
    "text needs quotes": lambda line: re.sub(
        r"^([^=]+=\s*)(?!true\b|false\b)([^\W\d][^#'\"]*?)(\s*(#.*)?)$", r"\1'\2'\3", line
    ),
}


def explained(text: str, error: str, is_valid: Callable[[str], bool]) -> str:
    """`error` is the parser's message."""
    lines = text.split("\n")
    place = re.search(r"\(at line (\d+), column \d+\)", error)
    number = int(place[1]) if place else len(text.rstrip().split("\n"))
    line = mended = lines[number - 1].strip()
    causes: list[str] = []
    for cause, repair in _REPAIRS.items():
        if (repaired := repair(mended)) != mended:
            mended, causes = repaired, [*causes, cause]
            # The line may be one item of a list.
            if is_valid(mended) or is_valid(f"list = [\n{mended}\n]"):
                return f"In line {number}, {' and '.join(causes)}. Write: {mended}"
    return f"{error.partition(' (at ')[0]}, in line {number}: {line[:100]}"


def escaped_path(text: str) -> str | None:
    for found in _PATH_VALUE.finditer(text):
        if set(_ESCAPE.findall(found[1])) & set("btnfr") or re.match(r"\\\\[^\\]", found[1]):
            number = text.count("\n", 0, found.end()) + 1
            return f"In line {number}, {_BACKSLASHES}. Write: {_single_quoted(text.splitlines()[number - 1].strip())}"
    return None
