"""Numbers as spreadsheets write them in any locale."""

import math
import re
import statistics
from collections.abc import Collection, Iterable

_SPACING = str.maketrans({"−": "-", "–": "-", **dict.fromkeys(" \u00a0\u202f\u2009'’")})
_PLAIN = r"[+-]?(\d+({0}\d*)?|{0}\d+)([eE][+-]?\d{{1,2}})?"
_GROUPED = r"[+-]?[1-9]\d{{0,2}}({1}\d{{2,3}})*{1}\d{{3}}({0}\d*)?"
_PATTERNS = {
    mark: re.compile(f"{_PLAIN}|{_GROUPED}".format(re.escape(mark), re.escape(other)), re.ASCII)
    for mark, other in (".,", ",.")
}
_DATE = re.compile(r"\d+[./-]\d+[./-]\d+.*|\d+/\d+|\d+\.\d+\.|\d+[-. ]+[^\W\d]{3,}.*|[^\W\d]{3,4}[-. ]+\d+|\d+:\d\d.*")
LARGEST = 1e15  # Beyond this a float no longer holds every whole number.


def readings(cell: str) -> dict[str, float]:
    """What the cell means under each decimal mark that can explain it."""
    text = cell.translate(_SPACING)
    found = {
        mark: float(text.replace(other, "").replace(mark, "."))
        for mark, other in (".,", ",.")
        if _PATTERNS[mark].fullmatch(text)
    }
    return {mark: value for mark, value in found.items() if abs(value) < LARGEST}


def evident_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark, where some cells allow only one and none contradicts them."""
    marks = {next(iter(found)) for found in map(readings, cells) if len(found) == 1}
    return marks.pop() if len(marks) == 1 else None


def parse_numbers(
    cells: Collection[str], whole: bool, dot_decimal: bool, file_mark: str | None
) -> dict[str, float | ValueError]:
    """Each distinct cell of a column as a number, or as the reason why it is none."""
    found = {cell: readings(cell) for cell in cells}
    certain = [abs(value) for each in found.values() if len(set(each.values())) == 1 for value in each.values()]
    column_mark = evident_mark(cells)

    def settle(cell: str) -> float | ValueError:
        options = found[cell]
        if not options:
            is_date = _DATE.fullmatch(cell)
            return ValueError(
                "looks like a date, which a spreadsheet may have made of it" if is_date else "is not a number"
            )
        if whole:
            options = {mark: value for mark, value in options.items() if value.is_integer()}
            if not options or (dot_decimal and "." in found[cell] and "." not in options):
                return ValueError("is not a whole number")
        values = sorted(set(options.values()))
        if len(values) == 1:
            return values[0]
        if dot_decimal and "." in cell:
            return options["."]
        if column_mark:
            return options[column_mark]
        if any(certain):
            # The readings are a thousandfold apart, so the column's usual size tells them apart.
            usual = statistics.median(value for value in certain if value)
            return min(values, key=lambda value: abs(math.log(abs(value) / usual)))
        if file_mark:
            return options[file_mark]
        return ValueError(f"could be {values[0]:g} or {values[1]:g}; write it without a thousands separator")

    return {cell: settle(cell) for cell in cells}
