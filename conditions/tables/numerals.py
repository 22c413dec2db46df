"""Numbers as spreadsheets write them in any locale."""

import functools
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conditions.tables.table import Array

_SPACING = "[ \u00a0\u202f\u2009'’]"
# Between digits, a space or an apostrophe can only group thousands. So 5 123 is a number, and 512 3 is none.
_WELL_SPACED = rf"^[^\d.,]*([1-9]\d{{0,2}}({_SPACING}\d{{3}})+([.,]\d*)?|[\d.,eE+−–-]+){_SPACING}*$"
_PLAIN = r"[+-]?(\d+({0}\d*)?|{0}\d+)([eE][+-]?\d{{1,2}})?"
_GROUPED = r"[+-]?[1-9]\d{{0,2}}({1}\d{{2,3}})*{1}\d{{3}}({0}\d*)?"
_MARKS = ((".", ","), (",", "."))  # The decimal mark, and the one that then groups thousands.
_PATTERNS = {mark: f"^({_PLAIN}|{_GROUPED})$".format(f"[{mark}]", f"[{other}]") for mark, other in _MARKS}
_DATE = re.compile(r"\d+[./-]\d+[./-]\d+.*|\d+/\d+|\d+\.\d+\.|\d+[-. ]+[^\W\d]{3,}.*|[^\W\d]{3,4}[-. ]+\d+|\d+:\d\d.*")
LARGEST = 1e15  # Beyond this a float no longer holds every whole number.
DOT, COMMA = 0, 1


def all_readings(texts: pa.Array) -> Array:
    """What each text means with a decimal dot (row 0) and with a decimal comma (row 1); NaN where it cannot."""
    found = _as_written(texts)
    if len(odd := np.flatnonzero(np.isnan(found).all(axis=0))):
        spaced = texts.take(odd)
        well_spaced = pc.if_else(pc.match_substring_regex(spaced, _WELL_SPACED), spaced, "")
        unspaced = pc.replace_substring_regex(well_spaced, _SPACING, "")
        found[:, odd] = _as_written(pc.replace_substring_regex(unspaced, "[−–]", "-"))
    return np.where(np.abs(found) < LARGEST, found, np.nan)


def _as_written(texts: pa.Array) -> Array:
    found = np.full((2, len(texts)), np.nan)
    for at, (mark, other) in enumerate(_MARKS):
        fits = pc.match_substring_regex(texts, _PATTERNS[mark])
        digits = pc.replace_substring(texts.filter(fits), other, "")
        if mark != ".":
            digits = pc.replace_substring(digits, mark, ".")
        found[at, fits.to_numpy(zero_copy_only=False)] = digits.cast(pa.float64()).to_numpy()
    return found


@functools.lru_cache(maxsize=1024)
def readings(text: str) -> tuple[float, ...]:
    """All that one text may mean."""
    found = all_readings(pa.array([text], pa.string()))[:, 0]
    return tuple(sorted(set(found[~np.isnan(found)].tolist())))


def evident_mark(found: Array) -> int | None:
    """DOT or COMMA, where some cells allow only that one and none contradicts them."""
    dot, comma = ~np.isnan(found)
    marks = [mark for mark, only in ((DOT, dot & ~comma), (COMMA, comma & ~dot)) if only.any()]
    return marks[0] if len(marks) == 1 else None


def nearest_in_size(found: Array, certain: Array) -> Array:
    """The readings are a thousandfold apart, so the column's usual size tells them apart."""
    apart = np.abs(np.log(np.abs(found) / np.median(np.abs(certain))))
    chosen: Array = np.where(apart[DOT] <= apart[COMMA], found[DOT], found[COMMA])
    return chosen


def why_not_a_number(text: str) -> str:
    return "looks like a date, which a spreadsheet may have made of it" if _DATE.fullmatch(text) else "is not a number"
